package provider

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/picture"
)

// PDF is the one type of document that all the APIs take.
const PDF = "application/pdf"

const (
	pictureBytes = 1 << 20
	maxNotes     = 3
)

// An Answer is what a model is told about a result.
type Answer struct {
	// Text is valid UTF-8, and is empty only beside Media.
	Text string
	// Media holds PNG, JPEG and WebP pictures, and PDFs.
	Media  []batch.Media
	Failed bool
}

// Answers returns an Answer for each result. Its text is [batch.Result.Text], so
// it keeps to the batch's budget, and then any short notes on the media.
// A paused result is no answer: check [Response.Paused] first.
//
// Media is judged by its content, never by its MIME type. A picture is scaled to
// 2,000 pixels and 1 MiB at most, or less if all would not fit in one [Room], and
// a GIF becomes its first frame. A note replaces what an API would refuse: other
// types, damaged pictures, cut or encrypted PDFs, what has no room, and all media
// unless withMedia is set.
func Answers(results []batch.Result, withMedia bool) []Answer {
	count := 0
	for _, result := range results {
		count += len(result.Output.Media)
	}
	f := fitter{
		withMedia: withMedia,
		limits:    picture.Limits{Bytes: min(pictureBytes, roomBytes/max(min(count, roomItems), 1)), NoGIF: true},
	}
	answers := make([]Answer, len(results))
	for i, result := range results {
		answers[i] = f.answer(result)
	}
	return answers
}

type fitter struct {
	withMedia bool
	limits    picture.Limits
	room      Room
}

func (f *fitter) answer(result batch.Result) Answer {
	a := Answer{Text: strings.ToValidUTF8(result.Text(), "\ufffd"), Failed: result.Err != nil}
	if a.Failed {
		a.Text = cmp.Or(a.Text, "the tool failed")
	}
	var notes []string
	for _, media := range result.Output.Media {
		fitted, note, err := f.fit(media.Data)
		if err == nil {
			a.Media = append(a.Media, fitted)
		} else {
			note = fmt.Sprintf("[left out: %d bytes of type %.40q: %v]", len(media.Data), media.MIMEType, err)
		}
		if note != "" {
			notes = append(notes, note)
		}
	}
	if len(notes) > maxNotes {
		left := len(result.Output.Media) - len(a.Media)
		notes = append(notes[:maxNotes], fmt.Sprintf("[%d more such notes; %d left out in all]", len(notes)-maxNotes, left))
	}
	if a.Text != "" {
		notes = append([]string{a.Text}, notes...)
	}
	a.Text = strings.Join(notes, "\n")
	if len(a.Media) == 0 {
		a.Text = cmp.Or(a.Text, "(no output)")
	}
	return a
}

var errNoRoom = errors.New("the request has no room for it")

func (f *fitter) fit(data []byte) (media batch.Media, note string, err error) {
	switch {
	case !f.withMedia:
		err = errors.New("only text can be sent here")
	case f.room.items == roomItems: // known without decoding
		err = errNoRoom
	default:
		media, note, err = fitMedia(data, f.limits)
	}
	if err == nil && !f.room.Take(len(media.Data)) {
		err = errNoRoom
	}
	return media, note, err
}

func fitMedia(data []byte, limits picture.Limits) (media batch.Media, note string, err error) {
	p, err := picture.Fit(data, limits)
	switch {
	case errors.Is(err, image.ErrFormat):
		return batch.Media{MIMEType: PDF, Data: data}, "", checkPDF(data)
	case p.Size != p.Original: // the model may answer in pixels
		note = fmt.Sprintf("[a picture of %dx%d pixels is shown at %dx%d]", p.Original.X, p.Original.Y, p.Size.X, p.Size.Y)
	}
	return batch.Media{MIMEType: p.MIMEType, Data: p.Data}, note, err
}

func checkPDF(data []byte) error {
	switch {
	case !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")):
		return errors.New("it is not a PNG, JPEG, GIF, WebP or PDF")
	case !bytes.Contains(data, []byte("%%EOF")):
		return errors.New("the PDF is cut off")
	case bytes.Contains(data, []byte("/Encrypt")):
		return errors.New("the PDF is encrypted")
	}
	return nil
}
