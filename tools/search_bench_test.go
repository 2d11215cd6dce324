package tools_test

import (
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// A searchRace is a call, and the arguments with which ripgrep does the same work.
type searchRace struct {
	tool  string
	args  searchArgs
	flags []string
}

func grepRace(mode, pattern string) searchRace {
	flag := map[string]string{"files_with_matches": "-l", "count": "-c", "content": "-n"}[mode]
	return searchRace{"Grep", searchArgs{"pattern": pattern, "output_mode": mode}, []string{flag, pattern}}
}

func filesRace(pattern string) searchRace { return grepRace("files_with_matches", pattern) }

func globRace(pattern string) searchRace {
	return searchRace{"Glob", searchArgs{"pattern": pattern}, []string{"--files", "--glob=" + pattern}}
}

var searchRaces = map[string][]searchRace{
	"Glob/many":        {globRace("**/*.{go,h,js,py}")},
	"Glob/few":         {globRace("**/*config*")},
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
			b.Run(size.name+"/"+name, func(b *testing.B) { raceRipgrep(b, rg, size.dir, searchRaces[name]) })
		}
	}
}

func raceRipgrep(b *testing.B, rg, dir string, races []searchRace) {
	tree := openSearchTree(b, dir)
	var calls []batch.Call
	for _, race := range races {
		calls = append(calls, tree.call(race.tool, race.args))
	}
	var ours, theirs []time.Duration
	for b.Loop() {
		start := time.Now()
		results := tree.exec.Run(b.Context(), calls)
		ours = append(ours, time.Since(start))
		for _, result := range results {
			require.NoError(b, result.Err)
		}

		start = time.Now()
		var wg sync.WaitGroup
		for _, race := range races {
			wg.Go(func() { tree.peerOutput("", rg, slices.Concat(ripgrepFlags, race.flags, []string{"--glob=!.git"})...) })
		}
		wg.Wait()
		theirs = append(theirs, time.Since(start))
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op") // it would be the sum of both
	b.ReportMetric(median(ours), "ms")
	b.ReportMetric(median(theirs), "rg-ms")
	b.ReportMetric(median(ours)/median(theirs), "x-rg")
}
