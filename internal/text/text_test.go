package text_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/internal/text"
)

func TestMarkedFilesAreDecodedAndOthersPassUnchanged(t *testing.T) {
	for raw, want := range map[string]string{
		"":                       "",
		"a\r\n":                  "a\r\n",
		"caf\xe9":                "caf\xe9",
		"\xff":                   "\xff",
		"\xef\xbb\xbfé":          "é",
		"\xff\xfea\x00\xe9\x00":  "aé",
		"\xfe\xff\x00a\x00\xe9":  "aé",
		"a\xef\xbb\xbf, not one": "a\xef\xbb\xbf, not one",
	} {
		got, err := io.ReadAll(text.NewReader(strings.NewReader(raw)))
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
		assert.False(t, text.Binary(got), "%q", raw)
		if text.Verbatim([]byte(raw)) {
			assert.Equal(t, raw, want)
		}
	}
}

func TestOnlyAnEarlyNULMakesAFileBinary(t *testing.T) {
	assert.True(t, text.Binary([]byte(strings.Repeat("a", text.SniffLen-1)+"\x00")))
	assert.False(t, text.Binary([]byte(strings.Repeat("a", text.SniffLen)+"\x00")))
}

func ExampleNewReader() {
	if _, err := io.Copy(os.Stdout, text.NewReader(strings.NewReader("\xff\xfeh\x00i\x00"))); err != nil {
		fmt.Println(err)
	}
	// Output: hi
}
