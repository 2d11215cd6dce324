package provider

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

func showing(data ...[]byte) batch.Result {
	var result batch.Result
	for _, d := range data {
		result.Output.Media = append(result.Output.Media, batch.Media{MIMEType: "image/png", Data: d})
	}
	return result
}

func answerTo(result batch.Result) Answer { return Answers([]batch.Result{result}, true)[0] }

func TestLargePicturesShareTheRoom(t *testing.T) {
	m := image.NewGray(image.Rect(0, 0, 800, 800))
	_, _ = rand.NewChaCha8([32]byte{}).Read(m.Pix)
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, m))
	results := slices.Repeat([]batch.Result{showing(data.Bytes())}, 21)
	require.Greater(t, len(results)*data.Len(), roomBytes)
	total := 0
	for _, answer := range Answers(results, true) {
		require.Len(t, answer.Media, 1)
		total += len(answer.Media[0].Data)
	}
	assert.LessOrEqual(t, total, roomBytes)
}

func TestFloodOfMediaGetsFewNotes(t *testing.T) {
	var data bytes.Buffer
	require.NoError(t, gif.Encode(&data, image.NewPaletted(image.Rect(0, 0, 1, 1), color.Palette{color.White}), nil))
	answer := answerTo(showing(slices.Repeat([][]byte{data.Bytes()}, 1000)...))
	assert.Len(t, answer.Media, roomItems)
	assert.Equal(t, "image/png", answer.Media[0].MIMEType)
	assert.Contains(t, answer.Text, "910 left out in all")
	assert.Less(t, len(answer.Text), 400)
}

func TestDocumentIsJudgedByItsContent(t *testing.T) {
	assert.Equal(t, PDF, answerTo(showing([]byte("%PDF-1.7 %%EOF"))).Media[0].MIMEType)
	for data, want := range map[string]string{
		"":                              "not a PNG",
		"<html>":                        "not a PNG",
		"%PDF-1.7":                      "cut off",
		"%PDF-1.7 /Encrypt 5 0 R %%EOF": "encrypted",
		"%PDF-1.7 %%EOF" + strings.Repeat(" ", roomBytes): "no room",
	} {
		answer := answerTo(showing([]byte(data)))
		assert.Empty(t, answer.Media)
		assert.Contains(t, answer.Text, want)
	}
}

func TestTextIsValidUTF8(t *testing.T) {
	assert.Equal(t, "a\ufffdb", answerTo(batch.Result{Output: batch.Output{Text: "a\xff\xfeb"}}).Text)
}
