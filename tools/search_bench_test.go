package tools_test

import (
	"maps"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

// A searchRace is a call, and the arguments with which ripgrep does the same work.
type searchRace struct {
	tool  string
	args  searchArgs
	flags []string
}

func grepRace(mode, pattern string) searchRace {
	flag := map[string]string{"files_with_matches": "-l", "count": "-c", "content": "-n"}[mode]
	return searchRace{"Grep", searchArgs{"pattern": pattern, "output_mode": mode}, []string{flag, "--regexp=" + pattern}}
}

func filesRace(pattern string) searchRace { return grepRace("files_with_matches", pattern) }

func globRace(pattern string) searchRace {
	return searchRace{"Glob", searchArgs{"pattern": pattern}, []string{"--files", "--glob=" + pattern}}
}

var searchRaces = map[string][]searchRace{
	"Glob/many":        {globRace("**/*.{go,h,js,py}")},
	"Glob/few":         {globRace("**/*config*")},
	"Glob/top":         {{"Glob", searchArgs{"pattern": "*.none"}, []string{"--files", "--glob=*.none"}}},
	"Grep/type":        {{"Grep", searchArgs{"pattern": "Context", "type": "go,ts"}, []string{"-l", "-tgo", "-tts", "Context"}}},
	"Grep/parts":       {{"Grep", searchArgs{"pattern": `\w+Error`, "output_mode": "content", "-o": true}, []string{"-no", `\w+Error`}}},
	"Grep/offset":      {{"Grep", searchArgs{"pattern": "return", "output_mode": "content", "offset": 2000}, []string{"-n", "return"}}},
	"Grep/rare":        {filesRace("ErrUnexpectedEOF")},
	"Grep/word":        {filesRace("interface")},
	"Grep/regexp":      {filesRace(`func \w+Handler\(`)},
	"Grep/fold":        {filesRace("(?i)deadline")},
	"Grep/choice":      {filesRace("TODO|FIXME|XXX")},
	"Grep/count":       {grepRace("count", "err")},
	"Grep/content":     {grepRace("content", `\bctx\b`)},
	"Grep/multiline":   {{"Grep", searchArgs{"pattern": `struct \{.*?Mutex`, "multiline": true}, []string{"-lU", `(?s)struct \{.*?Mutex`}}},
	"Batch/four":       {filesRace("ErrUnexpectedEOF"), filesRace(`func \w+Handler\(`), filesRace("(?i)deadline"), filesRace("TODO|FIXME|XXX")},
	"NoLiteral/digits": {filesRace(`\d{4}\D\d{2}\D\d{2}`)},
	"NoLiteral/upper":  {grepRace("count", `[A-Z]{8,}`)},
	"NoLiteral/blanks": {grepRace("count", `\s+$`)},
	"NoLiteral/words":  {grepRace("count", `\w+\s+\w+\s+\w+\s+\w+\d`)},
	"NoLiteral/long":   {grepRace("count", `^.{200,}$`)},
}

// BenchmarkSearch times batches of searches through the executor, in turns with
// as many ripgrep processes, and reports the medians and their ratio. Neither side
// stops early. TOOLBATCH_TREE and TOOLBATCH_SMALL_TREE name other trees to search.
func BenchmarkSearch(b *testing.B) {
	rg := searchPeer(b, "rg")
	for _, size := range []struct{ name, dir string }{
		{"small", realTree(b, "TOOLBATCH_SMALL_TREE", "net")},
		{"large", realTree(b, "TOOLBATCH_TREE", "")},
	} {
		for _, name := range slices.Sorted(maps.Keys(searchRaces)) {
			b.Run(size.name+"/"+name, func(b *testing.B) { raceRipgrep(b, rg, openSearchTree(b, size.dir), searchRaces[name]) })
		}
	}
}

func raceRipgrep(b *testing.B, rg string, tree searchTree, races []searchRace) {
	var times raceTimes
	for b.Loop() {
		times.add(tree, rg, races...)
	}
	b.ReportMetric(0, "ns/op") // it would be the sum of both
	b.ReportMetric(medianMillis(times.ours), "ms")
	b.ReportMetric(medianMillis(times.theirs), "rg-ms")
	b.ReportMetric(times.ratio(), "x-rg")
}

// BenchmarkSearchWithDeny is BenchmarkSearch for a set that has to ask its host about each path.
func BenchmarkSearchWithDeny(b *testing.B) {
	rg, opts := searchPeer(b, "rg"), &tools.Options{Deny: func(path string) bool { return filepath.Base(path) == ".env" }}
	for _, name := range []string{"Glob/many", "Grep/rare"} {
		b.Run(name, func(b *testing.B) {
			raceRipgrep(b, rg, openSearchTreeWith(b, realTree(b, "TOOLBATCH_TREE", ""), opts), searchRaces[name])
		})
	}
}

// BenchmarkGrepPatterns races Grep and ripgrep, both listing the matching lines, for each
// line of the file TOOLBATCH_PATTERNS, on TOOLBATCH_TREE. A pattern's ratio is that of the
// medians. It reports the mean ratio, and the worst with and without a literal in the pattern.
func BenchmarkGrepPatterns(b *testing.B) {
	rg, patterns := searchPeer(b, "rg"), listedPatterns(b)
	tree := openSearchTree(b, realTree(b, "TOOLBATCH_TREE", ""))
	times := make([]raceTimes, len(patterns))
	for b.Loop() {
		for i, pattern := range patterns {
			times[i].add(tree, rg, grepRace("content", pattern))
		}
	}
	sum, worst, slowest := 0.0, map[string]float64{}, map[string]string{}
	for i, pattern := range patterns {
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		require.NoError(b, err)
		kind, ratio := "worst-no-literal", times[i].ratio()
		if hasLiteral(parsed) {
			kind = "worst-literal"
		}
		if sum += ratio; ratio > worst[kind] {
			worst[kind], slowest[kind] = ratio, pattern
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(sum/float64(len(patterns)), "mean-x-rg")
	for kind, ratio := range worst {
		b.ReportMetric(ratio, kind+"-x-rg")
		b.Logf("%s: %s", kind, slowest[kind])
	}
}

// hasLiteral reports whether re spells out two characters in a row.
func hasLiteral(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && len(re.Rune) > 1 || slices.ContainsFunc(re.Sub, hasLiteral)
}

// raceTimes are the rounds of one race.
type raceTimes struct{ ours, theirs []time.Duration }

// add runs the races as one batch, and then as one ripgrep process each, side by side.
func (r *raceTimes) add(tree searchTree, rg string, races ...searchRace) {
	var calls []batch.Call
	for _, race := range races {
		calls = append(calls, tree.call(race.tool, race.args))
	}
	start := time.Now()
	results := tree.exec.Run(tree.Context(), calls)
	r.ours = append(r.ours, time.Since(start))
	for _, result := range results {
		require.NoError(tree, result.Err)
	}

	start = time.Now()
	var wg sync.WaitGroup
	for _, race := range races {
		wg.Go(func() { tree.peerOutput("", rg, slices.Concat(ripgrepFlags, race.flags, []string{"--glob=!.git"})...) })
	}
	wg.Wait()
	r.theirs = append(r.theirs, time.Since(start))
}

func (r *raceTimes) ratio() float64 { return medianMillis(r.ours) / medianMillis(r.theirs) }

func medianMillis(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
