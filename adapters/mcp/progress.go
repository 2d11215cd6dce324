package mcpbatch

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolbatch/toolbatch/batch"
)

// The SDK gives progress to the client, not to the call, and a session does not
// lead to its client. So the calls in flight are listed here.
var (
	inFlight  sync.Map // from ticket to the call's context.Context
	lastToken atomic.Uint64
)

// A ticket has the session in it, so that one server cannot speak for another's call.
type ticket struct {
	session *mcp.ClientSession
	token   string
}

// ForwardProgress passes a server's progress to [batch.Progress] of the call that
// it is about, as a line such as "3/10 indexing". Make it the client's handler, or
// call it from yours:
//
//	mcp.NewClient(info, &mcp.ClientOptions{ProgressNotificationHandler: mcpbatch.ForwardProgress})
//
// It ignores what is not about a running call of a [Set].
func ForwardProgress(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
	p := request.Params
	if p == nil {
		return
	}
	token, _ := p.ProgressToken.(string)
	ctx, running := inFlight.Load(ticket{request.Session, token})
	if !running {
		return
	}
	line := strconv.FormatFloat(p.Progress, 'f', -1, 64)
	if p.Total > 0 {
		line += "/" + strconv.FormatFloat(p.Total, 'f', -1, 64)
	}
	batch.Progress(ctx.(context.Context), strings.TrimSpace(line+" "+p.Message)+"\n")
}

// askForProgress has the progress of params reported to the call of ctx, until stop.
func askForProgress(ctx context.Context, session *mcp.ClientSession, params *mcp.CallToolParams) (stop func()) {
	t := ticket{session, fmt.Sprint("toolbatch-", lastToken.Add(1))}
	params.SetProgressToken(t.token)
	inFlight.Store(t, ctx)
	return func() { inFlight.Delete(t) }
}
