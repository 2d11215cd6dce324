package tools_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

func pageOf(name string, offset, limit int) batch.Call {
	return readOf(name, "offset", offset, "limit", limit)
}

func TestReadNumbersLinesAndSaysHowToGetTheRest(t *testing.T) {
	w := newWorkspace(t, tree{"f": "a\nb\nc\n", "empty": "", "long": strings.Repeat("x\n", 2001)}, nil)
	assert.Equal(t, "     1\ta\n     2\tb\n     3\tc\n", w.succeeds(readOf("f")))
	assert.Equal(t, "     2\tb\n[Lines 2-2 of 3. To go on, Read with offset=3.]\n", w.succeeds(pageOf("f", 2, 1)))
	assert.Equal(t, "     3\tc\n", w.succeeds(pageOf("f", 3, 1)))
	assert.Equal(t, "[The file ends at line 3, before offset 9.]", w.succeeds(pageOf("f", 9, 0)))
	assert.Equal(t, "[The file is empty.]", w.succeeds(readOf("empty")))
	assert.Contains(t, w.succeeds(readOf("long")), "  2000\tx\n[Lines 1-2000 of 2001. To go on, Read with offset=2001.]\n")
}

func TestFollowingReadsNotesYieldsEveryLineOnce(t *testing.T) {
	var content, want, got strings.Builder
	for i := range 5000 {
		line := strings.Repeat("é", i%97)
		content.WriteString(line + "\r\n")
		fmt.Fprintf(&want, "%6d\t%s\n", i+1, line)
	}
	w := newWorkspace(t, tree{"f": content.String()}, nil)
	for offset, more := 1, true; more; {
		var page, note string
		page, note, more = strings.Cut(w.succeeds(pageOf("f", offset, 1<<30)), "[Lines ")
		assert.Less(t, len(page), 130<<10)
		got.WriteString(page)
		if more {
			_, err := fmt.Sscanf(note[strings.Index(note, "offset="):], "offset=%d", &offset)
			require.NoError(t, err)
		}
	}
	assert.True(t, want.String() == got.String())
}

func TestReadGivesOneResultHoweverAFileIsSaved(t *testing.T) {
	files := tree{
		"crlf": "é\r\n😀\r\n", "mixed": "é\r\n😀\n", "bom": "\ufeffé\n😀\n", "unended": "é\n😀",
		"le": utf16(unicode.LittleEndian, "é\r\n😀\r\n"), "be": utf16(unicode.BigEndian, "é\n😀"),
		"-a [b] {c} 'd' é.txt": "é\n😀\n", strings.Repeat("n", 255): "é\n😀\n",
	}
	w := newWorkspace(t, files, nil)
	for name := range files {
		assert.Equal(t, "     1\té\n     2\t😀\n", w.succeeds(readOf(name)), name)
	}
}

func TestReadSaysWhyTextLooksWrong(t *testing.T) {
	w := newWorkspace(t, tree{"latin1": "caf\xe9\n", "mac": "a\rb\r"}, nil)
	assert.Contains(t, w.succeeds(readOf("latin1")), "     1\tcaf\uFFFD\n[The file is not UTF-8")
	assert.Contains(t, w.succeeds(readOf("mac")), "     1\ta\rb\r\n[Some lines hold a carriage return")
}

func TestReadCutsATenMegabyteLineAndGoesOn(t *testing.T) {
	w := newWorkspace(t, tree{"f": "x" + strings.Repeat("é", 5<<20) + "\r\nnext\n"}, nil)
	page := w.succeeds(readOf("f"))
	assert.Contains(t, page, fmt.Sprintf("é… [%d more bytes]\n     2\tnext\n[Long lines were cut.", 10<<20+1-1999))
	alone := w.succeeds(pageOf("f", 1, 1))
	assert.InDelta(t, 128<<10, len(alone), 200)
	assert.True(t, utf8.ValidString(page+alone))
}

func TestReadReturnsImagesAsMedia(t *testing.T) {
	small := image.NewGray(image.Rect(0, 0, 3, 2))
	var pngData, jpegData, gifData strings.Builder
	require.NoError(t, errors.Join(png.Encode(&pngData, small), jpeg.Encode(&jpegData, small, nil), gif.Encode(&gifData, small, nil)))
	// A lossless picture of one pixel: a header, and five prefix codes of one symbol each.
	const webp = "RIFF\x14\x00\x00\x00WEBPVP8L\x08\x00\x00\x00\x2f\x00\x00\x00\x00\x88\x88\x08"
	images := tree{"png": pngData.String(), "jpeg": jpegData.String(), "gif": gifData.String(), "webp": webp}
	w := newWorkspace(t, images, nil)
	for kind, data := range images {
		result := w.do(readOf(kind))
		require.NoError(t, result.Err, kind)
		assert.Equal(t, []batch.Media{{MIMEType: "image/" + kind, Data: []byte(data)}}, result.Output.Media)
		w.succeeds(writeOf(kind, "the model has seen it"))

		w.put(kind, data[:len(data)*2/3])
		assert.Empty(t, w.fails(readOf(kind), "cannot be shown").Output.Media, kind)
	}
	w.put("notes.gif", "GIF89a is a format\n")
	assert.Equal(t, "     1\tGIF89a is a format\n", w.succeeds(readOf("notes.gif")))
	require.NoError(t, os.Truncate(w.path("png"), 65<<20))
	w.fails(readOf("png"), "over the limit")
}

func TestReadScalesAPictureThatAProviderWouldRefuse(t *testing.T) {
	var tall strings.Builder
	require.NoError(t, png.Encode(&tall, image.NewGray(image.Rect(0, 0, 1200, 9000))))
	result := newWorkspace(t, tree{"tall.png": tall.String()}, nil).do(readOf("tall.png"))
	require.NoError(t, result.Err)
	assert.Contains(t, result.Text(), "× 2000 pixels, scaled down from 1200 × 9000")
	sent, _, err := image.Decode(bytes.NewReader(result.Output.Media[0].Data))
	require.NoError(t, err)
	assert.Equal(t, 2000, sent.Bounds().Dy())
}

func TestReadTellsAProgramWhatIsLeftOut(t *testing.T) {
	w := newWorkspace(t, tree{"f": "a\nb\n", "wide": strings.Repeat("x", 3000), "latin1": "caf\xe9"}, nil)
	details := func(call batch.Call) tools.Details { return w.do(call).Output.Value.(tools.Details) }
	assert.Zero(t, details(readOf("f")))
	assert.Equal(t, tools.Details{Partial: true, Note: "[Lines 1-1 of 2. To go on, Read with offset=2.]"}, details(pageOf("f", 1, 1)))
	assert.Equal(t, tools.Details{Partial: true}, details(pageOf("f", 2, 1)))
	assert.True(t, details(readOf("wide")).Partial)
	assert.False(t, details(readOf("latin1")).Partial)
	assert.Contains(t, details(readOf("latin1")).Note, "not UTF-8")
}

func TestAMissingFileGetsItsNearMisses(t *testing.T) {
	w := newWorkspace(t, tree{
		"docs/It’s here.md": "", "Shot 1\u202fPM.png": "", "src/util.ts": "", "src/util.tsx": "", "src/handler.go": "", "a.go": "",
	}, nil)
	for name, want := range map[string]string{
		"docs/It's here.md": `"docs/It’s here.md"? (quotes,`,
		"Shot 1 PM.png":     `"Shot 1\u202fPM.png"?`,
		"src/util.js":       `"src/util.ts" or "src/util.tsx"? (the extension differs)`,
		"src/hanlder.go":    `"src/handler.go"? (the spelling differs)`,
		"src/handler.go ":   `"src/handler.go"?`,
		"doc_s/Its here.md": `"docs/It’s here.md"?`,
	} {
		if runtime.GOOS != "windows" || !strings.HasSuffix(name, " ") {
			assert.ErrorIs(t, w.fails(readOf(name), "did you mean "+want).Err, fs.ErrNotExist)
			w.fails(editOf(name, "a", "b"), want)
		}
	}
	if runtime.GOOS == "linux" {
		w.fails(readOf("SRC/Util.ts"), `"src/util.ts"? (the letter case differs)`)
	}
	assert.EqualError(t, w.do(readOf("b.go")).Err, `"b.go": file does not exist`)
}

func TestNearMissesDoNotDependOnWhetherANeighbourWasWritten(t *testing.T) {
	w := newWorkspace(t, tree{"docs/guide.md": "", "part1.go": ""}, nil)
	texts := func() (texts []string) {
		for _, result := range w.run(readOf("main.js"), readOf("dosc/guide.md"), readOf("part2.go")) {
			texts = append(texts, result.Text())
		}
		return texts
	}
	before := texts()
	assert.Contains(t, before[1], `"docs/guide.md"?`)
	assert.NotContains(t, before[2], "did you mean")
	w.succeeds(writeOf("main.ts", ""))
	w.succeeds(writeOf("dosc/guide.txt", ""))
	assert.Equal(t, before, texts())
}

func TestReadSaysWhatIsThereInPlaceOfText(t *testing.T) {
	w := newWorkspace(t, tree{"dir/binary": "a\x00b"}, nil)
	w.fails(readOf("dir/binary"), "binary file of 3 bytes")
	w.fails(readOf("dir"), "it is a folder")
	assert.ErrorIs(t, w.do(readOf("missing")).Err, fs.ErrNotExist)
}

func TestMemoryStaysBoundedOnATwoGigabyteFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the file would not be sparse")
	}
	w := newWorkspace(t, tree{"f": strings.Repeat("line\n", 2000)}, nil)
	f, err := os.OpenFile(w.path("f"), os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = f.WriteAt([]byte("\n"), 64<<20)
	require.NoError(t, errors.Join(err, f.Truncate(2<<30), f.Close()))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	assert.Contains(t, w.succeeds(readOf("f")), "[Lines 1-2000. To go on")
	assert.Contains(t, w.succeeds(pageOf("f", 2000, 2)), fmt.Sprintf("[%d more bytes]", 64<<20-10_000-2000))
	w.fails(editOf("f", "line", "x"), "over the limit")
	w.fails(writeOf("f", "small"), "offset=2001 ")
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8<<20))
}
