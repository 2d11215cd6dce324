package tools_test

import (
	"bytes"
	"io/fs"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestEditChangesNoByteOutsideTheMatch(t *testing.T) {
	for name, c := range map[string]struct{ file, from, to, want string }{
		"LF":               {"a\nb\nc", "a\nb", "x\ny\nz", "x\ny\nz\nc"},
		"CRLF":             {"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		"new line in CRLF": {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"whole CRLF line":  {"a\r\nb\r\nc\r\n", "b\n", "", "a\r\nc\r\n"},
		"leading break":    {"a\r\nb\r\n", "\nb", "", "a\r\n"},
		"CRLF spelled out": {"a\r\nb\r\n", "a\r\nb", "x\r\ny", "x\r\ny\r\n"},
		"mixed":            {"a\nb\r\nc\nd\r\n", "b\nc\n", "B\nb\nc\n", "a\nB\r\nb\r\nc\nd\r\n"},
		"lone CR":          {"a\rb\r", "a\rb", "c\rd", "c\rd\r"},
		"BOM":              {"\ufeffa\n", "a", "é", "\ufeffé\n"},
		"Latin-1":          {"caf\xe9 a\r\n\xff", "a\n", "b\nc\n", "caf\xe9 b\r\nc\r\n\xff"},
		"UTF-16LE":         {utf16(unicode.LittleEndian, "😀a\r\nb"), "a\nb", "é\n😀", utf16(unicode.LittleEndian, "😀é\r\n😀")},
		"UTF-16BE":         {utf16(unicode.BigEndian, "a\nb"), "b", "é", utf16(unicode.BigEndian, "a\né")},
		"no template":      {"a", "a", `$0 \1`, `$0 \1`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t, tree{"f": c.file}, nil)
			w.succeeds(editOf("f", c.from, c.to))
			assert.Equal(t, tree{"f": c.want}, w.files())
		})
	}
}

func TestEditReplacesAllOnlyWhenAsked(t *testing.T) {
	w := newWorkspace(t, tree{"f": "x\na\r\na\n"}, nil)
	w.fails(editOf("f", "a", "b"), "2 matches, at lines 2, 3; add the text around the one you mean, or set replace_all")
	assert.Equal(t, `Edited "f": replaced 2 matches, starting at line 2.`, w.succeeds(editOf("f", "a", "a\na", "replace_all", true)))
	assert.Equal(t, "x\na\r\na\r\na\na\n", w.get("f"))
}

func TestARefusedEditSaysWhatToDoAndChangesNothing(t *testing.T) {
	files := tree{"f": "aaa", "latin1": "caf\xe9", "binary": "a\x00", "broken": "\xff\xfea\x00\x00\xd8", "many": strings.Repeat("a", 1<<20)}
	files["empty"], files["mac"], files["blanks"] = "", "a\rb\r", "x\n\ta \nb\n"
	w := newWorkspace(t, files, nil)
	w.fails(editOf("empty", "a", "b"), "the file is empty")
	w.fails(editOf("mac", "a\nb", "c"), `write line breaks as \r`)
	w.fails(editOf("blanks", "  a\nb", "c"), "the text at line 2 differs from it only in white space")
	w.fails(editOf("f", "b", "c"), "not found; Read the file")
	w.fails(editOf("f", "aa", "c"), "overlap")
	w.fails(editOf("f", "", "c"), "use Write")
	w.fails(editOf("f", "aaa", "aaa"), "the same")
	w.fails(editOf("latin1", "café", "tea"), "choose text without non-ASCII")
	w.fails(editOf("latin1", "caf", "thé"), "write them in ASCII")
	w.fails(editOf("binary", "a", "b"), "binary")
	w.fails(editOf("broken", "a", "b"), "malformed")
	w.fails(editOf("many", "a", "b"), "1048576 matches, at lines 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, …;")
	w.fails(editOf("many", "a", strings.Repeat("b", 1000), "replace_all", true), "over the limit")
	assert.ErrorIs(t, w.do(editOf("new/f", "a", "b")).Err, fs.ErrNotExist)
	assert.True(t, assert.ObjectsAreEqual(files, w.files()))
}

// matchesIn finds, a byte at a time, each place at which from matches. Unless it
// has a CR, its line breaks match a whole LF or CRLF.
func matchesIn(text, from string) (spans [][2]int) {
	loose := !strings.Contains(from, "\r")
	for start := range len(text) {
		if loose && start > 0 && text[start-1:start+1] == "\r\n" {
			continue
		}
		at, matched := start, 0
		for ; matched < len(from); at, matched = at+1, matched+1 {
			if loose && strings.HasPrefix(text[at:], "\r\n") {
				at++
			}
			if at == len(text) || text[at] != from[matched] {
				break
			}
		}
		if matched == len(from) {
			spans = append(spans, [2]int{start, at})
		}
	}
	return spans
}

func FuzzEditChangesNoByteOutsideTheMatch(f *testing.F) {
	f.Add("a\r\nb\nc\r\n", "b\nc", "x\n\ny", uint8(0))
	f.Add("\r\r\na\xe9\r", "\na", "\n\n", uint8(1))
	f.Add("é\r\n😀\r\n", "😀\n", "\r\n\n", uint8(2))
	f.Add("a\r\nb", "\r", "\n", uint8(3))
	saves := []func(string) string{
		func(text string) string { return "." + text }, // the dot keeps a mark out of the first bytes
		func(text string) string { return "\ufeff" + text },
		func(text string) string { return utf16(unicode.LittleEndian, text) },
		func(text string) string { return utf16(unicode.BigEndian, text) },
	}
	shared := newWorkspace(f, nil, nil)
	f.Fuzz(func(t *testing.T, text, from, to string, form uint8) {
		form %= uint8(len(saves))
		if from == "" || from == to || !utf8.ValidString(from+" "+to) || strings.ContainsRune(text, 0) ||
			form == 0 && from[0] == '.' || form > 1 && !utf8.ValidString(text) {
			t.Skip()
		}
		w, save := *shared, saves[form]
		w.TB = t
		w.put("f", save(text))
		err, got := w.do(editOf("f", from, to)).Err, w.get("f")
		spans := matchesIn(text, from)
		if err != nil {
			require.Equal(t, save(text), got)
			require.True(t, len(spans) != 1 || !utf8.ValidString(text) && strings.Contains(err.Error(), "not UTF-8"), err)
			return
		}
		require.Len(t, spans, 1)
		head := save(text[:spans[0][0]])
		tail := strings.TrimPrefix(save(text[spans[0][1]:]), save(""))
		middle, ok := strings.CutPrefix(got, head)
		require.True(t, ok, "%q", got)
		middle, ok = strings.CutSuffix(middle, tail)
		require.True(t, ok, "%q", got)
		inserted := []byte(middle)
		if form > 1 {
			inserted, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes([]byte(save("") + middle))
			require.NoError(t, err)
		}
		require.Equal(t, strings.ReplaceAll(to, "\r", ""), string(bytes.ReplaceAll(inserted, []byte("\r"), nil)))
	})
}
