package fantasybatch

import (
	"errors"
	"strings"

	"charm.land/fantasy"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// respond returns what to tell fantasy.
func respond(result batch.Result) (fantasy.ToolResponse, error) {
	response := responseOf(result)
	failure, failed := errors.AsType[toolError](result.Err)
	switch {
	case result.Status == batch.StatusPaused:
		response.StopTurn = true
		if !strings.HasPrefix(response.Content, "not run") {
			response.Content = "not run: " + response.Content
		}
		return response, nil
	case relay.Refused(result):
		return response, nil
	case !result.Status.Ran():
		return response, result.Err
	case !failed:
		return response, nil
	case failure.Error() != response.Content:
		return response, rewordedError{response.Content, failure.error}
	}
	return response, failure.error
}

// responseOf returns the tool's response, with the text and the picture that a provider will take.
func responseOf(result batch.Result) fantasy.ToolResponse {
	response, ok := result.Output.Value.(fantasy.ToolResponse)
	if !ok {
		response = fantasy.NewTextResponse("")
	}
	response.IsError = result.Err != nil
	hasMedia := !response.IsError && (response.Type == "image" || response.Type == "media")
	isPicture := hasMedia && (response.Type == "image" || strings.HasPrefix(response.MediaType, "image/"))
	result.Output.Media = nil
	if isPicture {
		result.Output.Media = []batch.Media{{MIMEType: response.MediaType, Data: response.Data}}
	} else if hasMedia && result.Text() == "" {
		response.Content = ""
		return response
	}
	answer := provider.Answers([]batch.Result{result}, true)[0]
	response.Content = answer.Text
	switch {
	case len(answer.Media) > 0:
		response.MediaType, response.Data = answer.Media[0].MIMEType, answer.Media[0].Data
	case isPicture:
		response.Type, response.MediaType, response.Data = "text", "", nil
	}
	return response
}

// A rewordedError is a tool's error with the text that the budget or a hook gave
// it, since fantasy may show the error to the model.
type rewordedError struct {
	text string
	err  error
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.err }
