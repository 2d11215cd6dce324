package picture

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// scale draws source, which lies on a canvas of one size, at another.
func scale(source image.Image, canvas, size image.Point) *image.RGBA {
	scaled, from := image.NewRGBA(image.Rectangle{Max: size}), source.Bounds()
	if canvas == size {
		draw.Draw(scaled, from, source, from.Min, draw.Src)
		return scaled
	}
	// Scale is quicker than Transform, but its buffer can be twice the size of the source.
	x, y := float64(size.X)/float64(canvas.X), float64(size.Y)/float64(canvas.Y)
	draw.BiLinear.Transform(scaled, f64.Aff3{x, 0, 0, 0, y, 0}, source, from, draw.Src, nil)
	return scaled
}

// encode returns a PNG, which keeps text sharp, if one is wanted and has at most
// so many bytes. Otherwise it returns a JPEG of any size.
func encode(picture *image.RGBA, lossless bool, most int) (mimeType string, data []byte, err error) {
	var out bytes.Buffer
	if lossless {
		err := png.Encode(&out, picture)
		if err != nil || out.Len() <= most {
			return "image/png", out.Bytes(), err
		}
		out = bytes.Buffer{}
	}
	// A JPEG has no transparency, and would show black where a page shows white.
	flat := image.NewRGBA(picture.Rect)
	draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Rect, picture, image.Point{}, draw.Over)
	err = jpeg.Encode(&out, flat, &jpeg.Options{Quality: 85})
	return "image/jpeg", out.Bytes(), err
}
