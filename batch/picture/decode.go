package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // each registers its format
	_ "image/jpeg"
	_ "image/png"
	"runtime"
	"slices"
	"sync"

	_ "golang.org/x/image/webp"
)

const (
	maxMemory   = 256 << 20
	largeMemory = 32 << 20
	maxSide     = 1 << 18
	// maxScans bounds the passes over a progressive JPEG. Encoders make about ten.
	maxScans = 250
)

// A header is what a picture claims to be. The decoders hold it to that.
type header struct {
	format string
	size   image.Point
	memory float64 // bytes that decoding takes
}

func readHeader(data []byte) (header, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case !slices.Contains([]string{"png", "jpeg", "gif", "webp"}, format): // the program may have registered more
		return header{}, fmt.Errorf("it is not a PNG, JPEG, GIF or WebP picture: %w", image.ErrFormat)
	case err != nil:
		return header{}, fmt.Errorf("the picture is damaged: %w", err)
	case config.Width <= 0 || config.Height <= 0:
		return header{}, errors.New("the picture is empty")
	}
	perPixel := 4.0
	switch format {
	case "gif":
		perPixel = 2 // an interlaced one is copied
	case "webp":
		perPixel = 8 // a lossless one may be copied
	case "png":
		perPixel = pngBytesPerPixel(data, config.ColorModel)
	case "jpeg":
		samples, progressive := jpegFrame(data)
		perPixel = samples
		if config.ColorModel != color.YCbCrModel {
			perPixel += 4 // it may be converted
		}
		if progressive {
			perPixel += 4 * samples // the coefficients are kept
		}
		if progressive && bytes.Count(data, []byte("\xff\xda")) > maxScans {
			return header{}, fmt.Errorf("the picture has more than %d scans", maxScans)
		}
	}
	// The decoders and the scaler also keep whole rows, so a side has a limit too.
	width, height := float64(config.Width), float64(config.Height)
	h := header{format: format, size: image.Pt(config.Width, config.Height), memory: perPixel * width * height}
	if h.memory > maxMemory || max(width, height) > maxSide {
		return header{}, fmt.Errorf("the picture has %dx%d pixels, too many to decode in %d MiB", config.Width, config.Height, maxMemory>>20)
	}
	return h, nil
}

func pngBytesPerPixel(data []byte, model color.Model) float64 {
	const depthAt, interlaceAt = 24, 28
	perPixel := 4.0
	switch _, paletted := model.(color.Palette); {
	case paletted, model == color.GrayModel && !bytes.Contains(data, []byte("tRNS")):
		perPixel = 1
	case data[depthAt] == 16:
		perPixel = 8
	}
	if data[interlaceAt] != 0 {
		perPixel *= 2 // each pass is an image of its own
	}
	return perPixel
}

// jpegFrame returns how many samples a pixel has, and whether they come in
// several scans. It assumes the worst of a file that it cannot follow.
func jpegFrame(data []byte) (samples float64, progressive bool) {
	for rest := data[2:]; len(rest) > 4 && rest[0] == 0xff && hasLength(rest[1]); {
		marker, end := rest[1], min(2+int(binary.BigEndian.Uint16(rest[2:])), len(rest))
		if marker > 0xc2 {
			rest = rest[end:]
			continue
		}
		// From the tenth byte, each component has an id, two sampling factors and a table.
		sum, largest := 0, 1
		for at := 11; at < end; at += 3 {
			blocks := int(rest[at]>>4) * int(rest[at]&15)
			sum, largest = sum+blocks, max(largest, blocks)
		}
		return float64(sum) / float64(largest), marker == 0xc2
	}
	return 4, true
}

// hasLength reports whether a JPEG marker begins a segment that can be stepped over.
func hasLength(marker byte) bool {
	return marker >= 0xc0 && marker < 0xd0 || marker > 0xda && marker < 0xff
}

func decode(data []byte) (image.Image, error) {
	source, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the picture is damaged, or of a kind that is not supported: %w", err)
	}
	return source, nil
}

// large is held while a large picture is in memory.
var large sync.Mutex

func reserve(memory float64) (release func()) {
	if memory <= largeMemory {
		return func() {}
	}
	large.Lock()
	return func() {
		// Otherwise the next picture is allocated before this one is collected.
		runtime.GC()
		large.Unlock()
	}
}
