package openaibatch

import (
	"strings"

	"github.com/openai/openai-go/v3/responses"
)

// An offer is what the request's tools, as a response repeats them, say of who runs a call.
type offer struct {
	custom      map[string]bool // nil if the server does not repeat the tools
	deferred    bool            // a search may have loaded more
	hostedShell bool
}

func (f *offer) read(response *responses.Response) {
	if len(response.Tools) == 0 {
		return
	}
	*f = offer{custom: map[string]bool{}}
	for i := range response.Tools {
		switch tool := &response.Tools[i]; tool.Type {
		case "custom":
			f.custom[tool.Name] = true
		case "tool_search":
			f.deferred = true
		case "shell":
			f.hostedShell = hosted(tool.Environment.Type)
		}
	}
}

func hosted(environment string) bool { return environment != "" && environment != "local" }

// covers reports whether a call is the client's to run.
func (f *offer) covers(o *outputItem) bool {
	switch {
	case o.Type == shellItem:
		return !f.hostedShell && !hosted(o.Environment.Type)
	case o.Type != customItem || o.Namespace != "" || o.Name == "":
		return true
	case strings.HasPrefix(o.CallID, "xs_call"): // xAI's own, whatever the host calls its tools
		return false
	case f.custom == nil || f.deferred:
		return f.custom[o.Name] || !strings.HasPrefix(o.Name, "x_")
	}
	return f.custom[o.Name]
}
