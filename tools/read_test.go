package tools_test

import (
	"errors"
	"fmt"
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
	images := tree{"png": "\x89PNG\r\n\x1a\n\x00", "jpeg": "\xff\xd8\xff\xe0", "gif": "GIF89a\x01\x00", "webp": "RIFF\x00\x00\x00\x00WEBPVP"}
	w := newWorkspace(t, images, nil)
	for kind, data := range images {
		assert.Equal(t, []batch.Media{{MIMEType: "image/" + kind, Data: []byte(data)}}, w.do(readOf(kind)).Output.Media)
	}
	w.put("notes.gif", "GIF89a is a format\n")
	assert.Equal(t, "     1\tGIF89a is a format\n", w.succeeds(readOf("notes.gif")))
	require.NoError(t, os.Truncate(w.path("png"), 4<<20))
	w.fails(readOf("png"), "over the limit")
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
	w.fails(editOf("f", "line", "x"), "over Edit's limit")
	w.fails(writeOf("f", "small"), "offset=2001 ")
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8<<20))
}
