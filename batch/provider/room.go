package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Gemini takes 20 MB in a request, after base64, and Anthropic 100 pictures.
// The rest is left for the text and for the host's own pictures.
const roomBytes, roomItems = 12 << 20, 90

// A Room is the space for tools' media in one request: 12 MiB and 90 items.
// The zero Room is empty.
type Room struct{ bytes, items, refused int }

// Take makes room for media of so many bytes, if it can.
func (r *Room) Take(size int) bool {
	if r.items == roomItems || r.bytes+size > roomBytes {
		r.refused++
		return false
	}
	r.items++
	r.bytes += size
	return true
}

// Evicted is the text that replaces media for which a request has no more room.
const Evicted = "[left out to make room for newer pictures and documents]"

// Evict keeps a long conversation acceptable. It passes each message to visit,
// from the newest back, with one Room. visit offers the Room the message's media,
// and puts [Evicted] in place of what is refused.
//
// A message that holds raw JSON, from an SDK's param.Override, is decoded for
// visit. Decoding can lose fields, so it is replaced only if media had to go.
func Evict[M any](conversation []M, visit func(M, *Room)) {
	var room Room
	for i, message := range slices.Backward(conversation) {
		var decoded M
		if isRaw(message) && Recast(message, &decoded) {
			message = decoded
		}
		before := room.refused
		visit(message, &room)
		if room.refused > before {
			conversation[i] = message
		}
	}
}

func isRaw[M any](message M) bool {
	param, ok := any(message).(interface{ Overrides() (any, bool) })
	if ok {
		_, ok = param.Overrides()
	}
	return ok
}

const captionPrefix = "Output of tool call "

// Caption introduces media that cannot go inside the call's result.
func (c *Call) Caption() string {
	return fmt.Sprintf("%s%s (%s):", captionPrefix, cmp.Or(c.ID, fmt.Sprint("number ", c.index+1)), c.ReplayName())
}

// IsCaption reports whether text came from [Call.Caption], and so whether the
// media after it is a tool's.
func IsCaption(text string) bool { return strings.HasPrefix(text, captionPrefix) }
