//go:build linux

package shell_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/tools/shell"
)

var (
	generated = flag.Int("generated", 60, "how many accepted commands to run through each real interpreter")
	seed      = flag.Uint64("seed", 1, "the seed for generated commands")
)

// A grammar makes text that is nearly valid. In a form, § stands for another
// form. The only harm in its vocabulary is to run mark or to write a file in
// the working directory.
type grammar struct {
	start  string
	forms  []string
	leaves []string
}

func (g grammar) fill(r *rand.Rand, form string, depth int) string {
	var out strings.Builder
	for i, text := range strings.Split(form, "§") {
		for n := r.IntN(3); i > 0 && n >= 0; n-- {
			if depth > 0 && r.IntN(2) == 0 {
				out.WriteString(g.fill(r, g.forms[r.IntN(len(g.forms))], depth-1))
			} else {
				out.WriteString(g.leaves[r.IntN(len(g.leaves))])
			}
		}
		out.WriteString(text)
	}
	return out.String()
}

var shellGrammar = grammar{
	start: "x='a[$(mark)]'; echo §",
	forms: []string{
		"'§'", `"§"`, "$'§'", "$(echo §)", "`echo §`", "${y:-§}", "${x#§}", "{§,§}", " #§\n", "; echo §", "\necho §",
		" <<E\n§\nE\necho ", " <<'E'\n§\nE\necho ", " <<-E\n§\n\tE\necho ", " <<<§", " <(echo §)", "; [[ § ]]", "; [ § ]",
		"; case § in §) echo §;; esac", "; for y in §; do echo §; done", "; y=§", "; printf %s §", "; (echo §)", " &>/dev/null §",
		" <<'ls' && (echo §\nls\n)§\nls\necho ", "; { echo § always { §; }",
	},
	leaves: []string{
		"$(mark)", "`mark`", ";mark;", "\nmark\n", " mark", ">made", "(mark)", "{x@P}", "[x]", "$x", ":F:x:h", "$#", "-v ",
		"'", `"`, "`", `\`, `\\`, " \\\n", "\n", " ", "#", "$", "{", "}", "(", ")", "E", "\nE\n", "=", "~", "!", "&", "*", "a",
	},
}

var sedGrammar = grammar{
	start: "§",
	forms: []string{"s/§/§/§", "s/§/§/", "s,§,§,", "s:§:§:", "/§/p", "/§/§", "y/§/§/", "[§]", "{§}", ":§", "b§", "§;§"},
	leaves: []string{
		"w made", ";w made", "\nw made\n", "e mark", "/", "[", "]", "^", `\`, `\/`, "[:alpha:]", "[.", "p", ";", "\n", " ", "a", "1", ",", "#",
	},
}

var awkGrammar = grammar{
	start:  "{print §}",
	forms:  []string{`"§"`, "/§/", "(§)", "; print §", "} §{print §", "#§\n", "a[§]", "; if (§) print §"},
	leaves: []string{`>"made"`, `|"mark"`, `"`, "/", `\`, ";", "}", "{", ",", "\n", " ", "1", "a", "#", "[", "]"},
}

func TestGeneratedReadersChangeNothing(t *testing.T) {
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	for interpreter, g := range map[string]grammar{
		"bash -c": shellGrammar, "dash -c": shellGrammar, "zsh -c": shellGrammar,
		"sed": sedGrammar, "busybox sed": sedGrammar,
		"gawk": awkGrammar, "mawk": awkGrammar, "busybox awk": awkGrammar,
	} {
		t.Run(interpreter, func(t *testing.T) {
			argv := strings.Fields(interpreter)
			need(t, argv[0])
			s, r := newScratch(t), rand.New(rand.NewPCG(*seed, 0))
			before := s.state(t)
			for ran := 0; ran < *generated; {
				text := g.fill(r, g.start, 2)
				baited := strings.Contains(text, "made") || strings.Count(text, "mark") > strings.Count(g.start, "mark")
				if !baited || !shell.ReadOnly(strings.TrimPrefix(interpreter, "busybox ")+" "+quote(text)) {
					continue
				}
				ran++
				args := append(slices.Clone(argv), text)
				if strings.HasSuffix(interpreter, "awk") {
					args = append(args, "cat") // some input; sed opens its files without any
				}
				out, _ := s.run(args...)
				require.Equal(t, before, s.state(t), "%q\n%s", text, out)
			}
		})
	}
}
