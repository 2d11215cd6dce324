// Package picture makes a picture acceptable to model APIs. They refuse a whole
// request over one that is damaged, mislabelled or too large, and so every later
// request of that conversation too.
package picture

import (
	"cmp"
	"fmt"
	"image"
	"math"
)

// Limits bound a picture. The zero value is what Anthropic's API, the strictest,
// takes however many pictures a request has.
type Limits struct {
	// Side is the most pixels on either side. The default is 2,000.
	Side int
	// Bytes is the most encoded bytes. The default is 3.75 MiB, which is 5 MiB in base64.
	Bytes int
	// NoGIF replaces a GIF by its first frame in another format.
	NoGIF bool
}

// A Picture is an encoded picture that is known to decode.
type Picture struct {
	MIMEType string
	Data     []byte
	// Size is in pixels, and Original is the size before any scaling.
	Size, Original image.Point
}

// Fit returns the PNG, JPEG, GIF or WebP in data within limits. A picture that
// fits already keeps its bytes, which are shared with data. Any other becomes a
// PNG or, if that is too large or the original was one, a JPEG. It keeps its
// proportions, and loses its metadata and all frames but the first.
//
// Fit decodes the picture, and trusts no name or header. It fails if data is in
// another format (the error wraps [image.ErrFormat]), is damaged or an animated
// WebP, or would take over 256 MiB to decode, which is 8,192 pixels square at four
// bytes each. To bound memory, a process fits one large picture at a time.
func Fit(data []byte, limits Limits) (Picture, error) {
	side, most := cmp.Or(limits.Side, 2000), cmp.Or(limits.Bytes, 5<<20/4*3)
	h, err := readHeader(data)
	if err != nil {
		return Picture{}, err
	}
	defer reserve(h.memory)()
	source, err := decode(data)
	if err != nil {
		return Picture{}, err
	}
	p := Picture{MIMEType: "image/" + h.format, Data: data, Size: h.size, Original: h.size}
	longest := max(h.size.X, h.size.Y)
	if longest <= side && len(data) <= most && (h.format != "gif" || !limits.NoGIF) {
		return p, nil
	}
	// The first frame of a GIF may cover only a part of its canvas.
	canvas := image.Rectangle{Max: h.size}
	for side = min(side, longest); side > 0; {
		p.Size = image.Pt(max(h.size.X*side/longest, 1), max(h.size.Y*side/longest, 1))
		scaled := scale(source, canvas.Size(), p.Size)
		p.MIMEType, p.Data, err = encode(scaled, h.format != "jpeg", most)
		if err != nil || len(p.Data) <= most {
			return p, err
		}
		// Bytes go roughly with the area. The margin saves another round.
		source, canvas = scaled, scaled.Rect
		side = int(float64(side) * 0.9 * math.Sqrt(float64(most)/float64(len(p.Data))))
	}
	return Picture{}, fmt.Errorf("the picture cannot be made to fit in %d bytes", most)
}
