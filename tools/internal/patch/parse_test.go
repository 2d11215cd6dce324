package patch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/tools/internal/patch"
	"github.com/toolbatch/toolbatch/tools/internal/textedit"
)

func wrap(body string) string { return "*** Begin Patch\n" + body + "\n*** End Patch" }

var sample = wrap("*** Add File: new\n+a\n+\n+b\n*** Delete File: old\n*** Update File: f\n*** Move to: g\n" +
	"@@ class A:\n@@     def b():\n x\n \n-y\n+z\n@@\n+end\n*** End of File")

func TestParseTakesTheFormsThatModelsWrite(t *testing.T) {
	want := patch.Patch{
		{Op: patch.Add, Path: "new", Content: []byte("a\n\nb\n")},
		{Op: patch.Delete, Path: "old"},
		{Op: patch.Update, Path: "f", MoveTo: "g", Hunks: []textedit.Hunk{
			{Anchors: []string{"class A:", "    def b():"}, Lines: []string{" x", " ", "-y", "+z"}},
			{Lines: []string{"+end"}, AtEnd: true},
		}},
	}
	for _, text := range []string{
		sample,
		"\ufeff\n  " + sample + " \n\n",
		"apply_patch <<'EOF'\n" + sample + "\nEOF\n",
		strings.ReplaceAll(sample, "\n", "\r\n"),
		strings.NewReplacer("\n*** D", "\n\n*** D", "\n*** End P", "\n\n*** End P", "\n@@\n", "\n\n@@\n").Replace(sample),
		strings.NewReplacer("\n+\n", "\n\n", "\n \n", "\n\n").Replace(sample),
		strings.NewReplacer("File: new", "File:new ", "*** Delete", "  *** Delete").Replace(sample),
		strings.NewReplacer("@@ class", "@@ -1,3 +1,4 @@ class", "@@\n", "@@ -9 +9 @@\n", "b():", "b(): @@", "+z", "+z\n\\ No newline at end of file").Replace(sample),
	} {
		got, err := patch.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestANewFileCanHaveCRLF(t *testing.T) {
	got, err := patch.Parse(wrap("*** Add File: run.bat\n+echo\r"))
	require.NoError(t, err)
	assert.Equal(t, "echo\r\n", string(got[0].Content))
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for text, message := range map[string]string{
		"":                                 "must start with",
		"--- a/f\n+++ b/f":                 "not a unified diff",
		"*** Begin Patch":                  "must end with",
		sample[:60]:                        "must end with",
		sample + "\n" + sample:             "should be a header",
		wrap(""):                           "empty",
		wrap("+a"):                         `line 2 of the patch, "+a", should be a header`,
		wrap("*** Add File: "):             "names no file",
		wrap("*** Add File: f\na"):         `must start with "+"`,
		wrap("*** Delete File: f\n-a"):     "should be a header",
		wrap("*** Update File: f"):         "has no lines",
		wrap("*** Update File: f\n+a\n@@"): "has no lines",
		wrap("*** Update File: f\n\ta"):    `must start with " "`,
		wrap("*** Update File: f\n+a\n*** End of File\n+b"):        "comes after",
		wrap("*** Update File: f\n*** Move to: a\n*** Move to: b"): "second move",
		wrap(strings.Repeat("*** Add File: f\n", 1001)):            "limit of 1000",
	} {
		_, err := patch.Parse(text)
		assert.ErrorContains(t, err, message, "%.100s", text)
	}
}

// format writes a patch in the strict form.
func format(p patch.Patch) string {
	var lines []string
	for _, section := range p {
		lines = append(lines, fmt.Sprint(section.Op, " ", section.Path))
		if section.MoveTo != "" {
			lines = append(lines, "*** Move to: "+section.MoveTo)
		}
		for line := range strings.Lines(string(section.Content)) {
			lines = append(lines, "+"+strings.TrimSuffix(line, "\n"))
		}
		for _, hunk := range section.Hunks {
			lines = append(lines, "@@")
			for _, anchor := range hunk.Anchors {
				lines = append(lines, "@@ -1 +1 @@ "+anchor+" @@")
			}
			for _, line := range hunk.Lines {
				lines = append(lines, line+"\r")
			}
			if hunk.AtEnd {
				lines = append(lines, "*** End of File")
			}
		}
	}
	return wrap(strings.Join(lines, "\n"))
}

func FuzzParseMissesNoFileAndReadsItsOwnForm(f *testing.F) {
	f.Add(sample[len("*** Begin Patch\n"):len(sample)-len("\n*** End Patch")], "class A:\n    def b():\nx\n\ny\n")
	f.Add("*** Update File: f\n\n@@ a\n\n-\n\n*** End of File", "a\r\n\r")
	f.Fuzz(func(t *testing.T, body, file string) {
		p, err := patch.Parse(wrap(body))
		if err != nil {
			return
		}
		for line := range strings.Lines(body) {
			if _, path, ok := strings.Cut(line, ":"); ok && strings.HasPrefix(line, "***") {
				require.Contains(t, p.Paths(), strings.TrimSpace(path))
			}
		}
		again, err := patch.Parse(format(p))
		require.NoError(t, err)
		require.Equal(t, p, again)
		for _, section := range p {
			_, _ = textedit.Patch([]byte(file), section.Hunks) // it must not panic
		}
	})
}
