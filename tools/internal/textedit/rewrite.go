package textedit

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

// Rewrite returns the bytes to store when content takes the place of all of the
// file raw. They have the file's encoding, byte order mark and line ends, none
// of which Read shows. Content with a CRLF in it keeps its own line ends, and a
// file that is not text has no form to keep.
func Rewrite(raw, content []byte) ([]byte, error) {
	doc, err := parseText(raw)
	if err != nil {
		return content, nil
	}
	if !isASCII(content) && !utf8.Valid(doc.text) {
		return nil, errors.New("the file is not UTF-8 (it may be Latin-1), and the non-ASCII characters in content would change its encoding " +
			"or destroy what \uFFFD stands for; use Edit, or convert the file to UTF-8 first")
	}
	if bytes.Contains(doc.text, crlf) && !bytes.Contains(content, crlf) {
		content = withEndsOf(doc.text, content)
	}
	return doc.encodeOnce(content)
}

// withEndsOf gives content, whose lines end in LF, the line ends of old. Where
// those are mixed, a line that old has keeps its end, and a new line follows the
// one before it.
func withEndsOf(old, content []byte) []byte {
	if bytes.Count(old, crlf) == bytes.Count(old, lf) {
		return bytes.ReplaceAll(content, lf, crlf)
	}
	// The lines that both share at the end are set aside, so that equal lines
	// further up, such as blank ones, cannot take their ends.
	oldEnd, end := len(old), len(content)
	if bytes.HasSuffix(old, lf) == bytes.HasSuffix(content, lf) {
		for oldEnd > 0 && end > 0 {
			oldStart, start := bytes.LastIndexByte(old[:oldEnd-1], '\n')+1, bytes.LastIndexByte(content[:end-1], '\n')+1
			oldBody, _ := cutEnd(old[oldStart:oldEnd])
			if body, _ := cutEnd(content[start:end]); !bytes.Equal(oldBody, body) {
				break
			}
			oldEnd, end = oldStart, start
		}
	}
	ends := make(map[string][]bool) // for each line, whether its copies end in CRLF
	for line := range bytes.Lines(old[:oldEnd]) {
		if body, lineEnd := cutEnd(line); len(lineEnd) > 0 {
			ends[string(body)] = append(ends[string(body)], len(lineEnd) == len(crlf))
		}
	}
	out := make([]byte, 0, len(content)+bytes.Count(content, lf))
	isCRLF := bytes.HasSuffix(old[:bytes.IndexByte(old, '\n')+1], crlf)
	for line := range bytes.Lines(content[:end]) {
		body, lineEnd := cutEnd(line)
		if left := ends[string(body)]; len(left) > 0 {
			isCRLF, ends[string(body)] = left[0], left[1:]
		}
		if isCRLF && len(lineEnd) > 0 {
			lineEnd = crlf
		}
		out = append(append(out, body...), lineEnd...)
	}
	return append(out, old[oldEnd:]...)
}

// cutEnd splits a line into its text and its LF or CRLF, if it has one.
func cutEnd(line []byte) (body, end []byte) {
	body, found := bytes.CutSuffix(line, lf)
	if found {
		body = bytes.TrimSuffix(body, crlf[:1])
	}
	return body, line[len(body):]
}
