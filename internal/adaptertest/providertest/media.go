package providertest

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// The media of [Picture], in base64.
var (
	PNG = base64.StdEncoding.EncodeToString(Noise(1, 1))
	PDF = base64.StdEncoding.EncodeToString([]byte(pdf))
)

const pdf = "%PDF-1.4\n%%EOF\n"

// Noise returns a PNG that does not compress.
func Noise(width, height int) []byte {
	m := image.NewGray(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(m.Pix)
	var out bytes.Buffer
	_ = png.Encode(&out, m) // a buffer takes everything
	return out.Bytes()
}

// Picture is a tool that returns a mislabelled PNG or, under the name Fail, a PDF and an error.
func Picture(_ context.Context, call batch.Call) (batch.Output, error) {
	out := batch.Output{Media: []batch.Media{{MIMEType: "Image/JPEG; x=y", Data: Noise(1, 1)}}}
	if call.Name == "Fail" {
		out.Media[0] = batch.Media{MIMEType: "application/pdf", Data: []byte(pdf)}
		return out, errors.New("no luck")
	}
	return out, nil
}

// Pictures calls [Picture] both ways.
var Pictures = Script{Calls: []Call{{ID: "1", Name: "Fail"}, {ID: "2", Name: "Look"}}}

var encodedPNG = regexp.MustCompile(`iVBORw0KGgo[A-Za-z0-9+/=]*`)

// sizes decodes each PNG in a request.
func sizes(t *testing.T, request []byte) []image.Point {
	var found []image.Point
	for _, data := range encodedPNG.FindAll(request, -1) {
		m, err := png.Decode(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
		require.NoError(t, err)
		found = append(found, m.Bounds().Size())
	}
	return found
}

func (api API) largePicture(t *testing.T) {
	tr, wide := api.Trial(), Noise(8400, 21)
	tr.Tool = func(context.Context, batch.Call) (batch.Output, error) {
		return batch.Output{Media: []batch.Media{{Data: wide}, {MIMEType: "image/png", Data: wide[:len(wide)/2]}}}, nil
	}
	tr.Stream(t, api.Frames(Script{Calls: []Call{read}})...)
	assert.Equal(t, []image.Point{{2000, 5}}, sizes(t, tr.Request))
	assert.Contains(t, string(tr.Request), "8400x21 pixels is shown at 2000x5")
	assert.Contains(t, string(tr.Request), "damaged")
}

// manyTurns makes each turn's pictures as wide as its number, and fails every other call.
func (api API) manyTurns(t *testing.T) {
	var earlier []Outcome
	for width := 1; width <= 4; width++ {
		tr := api.Trial()
		tr.Tool = func(_ context.Context, call batch.Call) (out batch.Output, err error) {
			for range 20 {
				out.Media = append(out.Media, batch.Media{Data: Noise(width, 1)})
			}
			if call.Name == "Fail" {
				err = errors.New("no luck")
			}
			return out, err
		}
		tr.Stream(t, api.Frames(Script{Calls: []Call{{ID: fmt.Sprint("a", width), Name: "Fail"}, {ID: fmt.Sprint("b", width), Name: "Look"}}})...)
		earlier = append(earlier, tr.Outcome)
	}
	request := api.next(t, earlier...)
	count := map[int]int{}
	for _, size := range sizes(t, request) {
		count[size.X]++
	}
	assert.Equal(t, map[int]int{2: 10, 3: 40, 4: 40}, count)
	assert.True(t, strings.Contains(string(request), provider.Evicted))
}
