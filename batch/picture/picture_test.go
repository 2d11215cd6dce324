package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// webp is one transparent pixel, lossless.
const webp = "RIFF\x1a\x00\x00\x00WEBPVP8L\x0d\x00\x00\x00\x2f\x00\x00\x00\x10\x07\x10\x11\x11\x88\x88\xfe\x07\x00"

func encoded(t testing.TB, format string, m image.Image) []byte {
	var out bytes.Buffer
	switch format {
	case "png":
		require.NoError(t, png.Encode(&out, m))
	case "jpeg":
		require.NoError(t, jpeg.Encode(&out, m, nil))
	case "gif":
		require.NoError(t, gif.Encode(&out, m, nil))
	}
	return out.Bytes()
}

// halves is white on the left and black on the right.
func halves(width, height int) image.Image {
	m := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(m, image.Rect(0, 0, width/2, height), image.White, image.Point{}, draw.Src)
	return m
}

func noise(side int) *image.NRGBA {
	m := image.NewNRGBA(image.Rect(0, 0, side, side))
	_, _ = rand.NewChaCha8([32]byte{}).Read(m.Pix)
	return m
}

func decoded(t testing.TB, p Picture) image.Image {
	m, format, err := image.Decode(bytes.NewReader(p.Data))
	require.NoError(t, err)
	require.Equal(t, "image/"+format, p.MIMEType)
	require.True(t, m.Bounds().In(image.Rectangle{Max: p.Size}))
	return m
}

func gray(m image.Image, x, y int) uint8 { return color.GrayModel.Convert(m.At(x, y)).(color.Gray).Y }

func TestPictureThatFitsKeepsItsBytes(t *testing.T) {
	for _, format := range []string{"png", "jpeg", "gif", "webp"} {
		data := []byte(webp)
		if format != "webp" {
			data = encoded(t, format, halves(2000, 4))
		}
		p, err := Fit(data, Limits{})
		require.NoError(t, err, format)
		assert.Equal(t, Picture{"image/" + format, data, p.Original, p.Original}, p)
	}
}

func TestLongSideIsScaledAndShowsTheSame(t *testing.T) {
	for format, want := range map[string]string{"png": "image/png", "jpeg": "image/jpeg", "gif": "image/png"} {
		p, err := Fit(encoded(t, format, halves(8200, 41)), Limits{})
		require.NoError(t, err)
		assert.Equal(t, Picture{want, p.Data, image.Pt(2000, 10), image.Pt(8200, 41)}, p)
		m := decoded(t, p)
		assert.InDelta(t, 255, gray(m, 990, 9), 5)
		assert.InDelta(t, 0, gray(m, 1010, 0), 5)
	}
	p, err := Fit(encoded(t, "png", halves(1, 9000)), Limits{})
	require.NoError(t, err)
	assert.Equal(t, image.Pt(1, 2000), decoded(t, p).Bounds().Size())
}

func TestBytesAreCutByFormatAndThenBySize(t *testing.T) {
	data := encoded(t, "png", noise(200))
	for most, scaled := range map[int]bool{100_000: false, 5000: true} {
		p, err := Fit(data, Limits{Bytes: most})
		require.NoError(t, err)
		assert.LessOrEqual(t, len(p.Data), most)
		assert.Equal(t, scaled, decoded(t, p).Bounds().Dx() < 200)
	}
	_, err := Fit(data, Limits{Bytes: 10})
	assert.ErrorContains(t, err, "10 bytes")
}

func TestTransparencyBecomesWhiteInAJPEG(t *testing.T) {
	m := noise(200)
	clear(m.Pix[:len(m.Pix)/2])
	p, err := Fit(encoded(t, "png", m), Limits{Bytes: 30_000})
	require.NoError(t, err)
	require.Equal(t, "image/jpeg", p.MIMEType)
	assert.InDelta(t, 255, gray(decoded(t, p), 5, 5), 3)
}

func TestFirstFrameKeepsItsPlaceOnTheCanvas(t *testing.T) {
	palette := color.Palette{color.White}
	var data bytes.Buffer
	require.NoError(t, gif.EncodeAll(&data, &gif.GIF{
		Image: []*image.Paletted{image.NewPaletted(image.Rect(20, 20, 40, 40), palette)}, Delay: []int{0},
		Config: image.Config{Width: 40, Height: 40, ColorModel: palette},
	}))
	for _, side := range []int{40, 20} {
		p, err := Fit(data.Bytes(), Limits{Side: side, NoGIF: true})
		require.NoError(t, err)
		assert.Equal(t, "image/png", p.MIMEType)
		assert.Equal(t, []uint8{0, 255}, []uint8{gray(decoded(t, p), 2, 2), gray(decoded(t, p), side-2, side-2)})
	}
}

func TestDamageIsFoundPastTheHeader(t *testing.T) {
	for _, format := range []string{"png", "jpeg", "gif"} {
		data := encoded(t, format, noise(64))
		_, err := Fit(data[:len(data)*3/4], Limits{})
		assert.ErrorContains(t, err, "damaged", format)
	}
	for _, data := range []string{"", "BM", "<svg/>"} {
		_, err := Fit([]byte(data), Limits{})
		assert.ErrorIs(t, err, image.ErrFormat)
	}
}

func TestHugePictureIsRefusedByItsHeader(t *testing.T) {
	claim := func(width, height uint32, depth, interlace byte) []byte {
		data := encoded(t, "png", noise(1))
		binary.BigEndian.PutUint32(data[16:], width)
		binary.BigEndian.PutUint32(data[20:], height)
		data[24], data[28] = depth, interlace
		binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
		return data
	}
	photo := encoded(t, "jpeg", noise(1))
	frame := bytes.Index(photo, []byte("\xff\xc0"))
	copy(photo[frame+5:], "\x1f\x40\x1f\x40") // 8,000 square
	_, err := readHeader(photo)
	require.NoError(t, err)
	photo[frame+1] = 0xc2 // progressive

	for i, data := range [][]byte{claim(50_000, 50_000, 8, 0), claim(8000, 8000, 16, 0), claim(8000, 8000, 8, 1), claim(60_000_000, 1, 8, 0), photo} {
		_, err := Fit(data, Limits{})
		assert.ErrorContains(t, err, "too many to decode", i)
	}
}

func FuzzFitGivesAPictureWithinLimits(f *testing.F) {
	f.Add([]byte(webp))
	for _, format := range []string{"png", "jpeg", "gif"} {
		f.Add(encoded(f, format, noise(9)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if h, _ := readHeader(data); h.memory > 1<<20 {
			return // only slow
		}
		p, err := Fit(data, Limits{Side: 8, Bytes: 700})
		if err == nil {
			decoded(t, p)
			require.LessOrEqual(t, max(p.Size.X, p.Size.Y), 8)
			require.LessOrEqual(t, len(p.Data), 700)
		}
	})
}

// BenchmarkFit times Fit beside its floor, decoding alone.
func BenchmarkFit(b *testing.B) {
	screen := image.NewRGBA(image.Rect(0, 0, 2880, 1800))
	draw.Draw(screen, screen.Rect, halves(2880, 1800), image.Point{}, draw.Src)
	photo := image.NewRGBA(image.Rect(0, 0, 4032, 3024))
	draw.Draw(photo, photo.Rect, halves(4032, 3024), image.Point{}, draw.Src)
	for name, data := range map[string][]byte{"screenshot": encoded(b, "png", screen), "photo": encoded(b, "jpeg", photo)} {
		b.Run(name+"/decode", func(b *testing.B) {
			for b.Loop() {
				_, err := decode(data)
				require.NoError(b, err)
			}
		})
		b.Run(name+"/fit", func(b *testing.B) {
			for b.Loop() {
				_, err := Fit(data, Limits{})
				require.NoError(b, err)
			}
		})
	}
}
