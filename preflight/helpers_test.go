package preflight_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/toolbatch/toolbatch/internal/depends"
	"github.com/toolbatch/toolbatch/preflight"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// files maps names to contents. A content of "-> x" is a symlink to x.
type files map[string]string

// A project is a root with a loader.
type project struct {
	*preflight.Loader
	tb   testing.TB
	root string
}

func onDisk(tb testing.TB, content files, opts *preflight.LoaderOptions) project {
	tb.Helper()
	root, err := preflight.ResolveRoot(filepath.Join(tb.TempDir(), "root"))
	require.NoError(tb, err)
	require.NoError(tb, os.Mkdir(root, 0o755))
	p := open(tb, root, opts)
	for name, text := range content {
		p.put(name, text)
	}
	return p
}

func open(tb testing.TB, root string, opts *preflight.LoaderOptions) project {
	tb.Helper()
	loader, err := preflight.NewLoader(root, opts)
	require.NoError(tb, err)
	return project{loader, tb, root}
}

func (p project) path(name string) preflight.Path {
	return preflight.Path{Name: filepath.Join(p.root, name)}
}

// put changes the disk behind the loader's back.
func (p project) put(name, text string) {
	p.tb.Helper()
	name = p.path(name).Name
	require.NoError(p.tb, os.MkdirAll(filepath.Dir(name), 0o755))
	if target, ok := strings.CutPrefix(text, "-> "); !ok {
		require.NoError(p.tb, os.WriteFile(name, []byte(text), 0o644))
	} else if err := os.Symlink(strings.ReplaceAll(target, "$ROOT", p.root), name); err != nil {
		p.tb.Skip("no symlinks here:", err)
	}
}

// write changes a file as the executor would.
func (p project) write(name, text string) {
	p.tb.Helper()
	p.put(name, text)
	p.Forget(p.path(name))
}

func (p project) load(name string) *preflight.Instructions {
	p.tb.Helper()
	in, err := p.Load(p.tb.Context(), p.path(name))
	require.NoError(p.tb, err)
	return in
}

func texts(in *preflight.Instructions) []string {
	var all []string
	for _, section := range in.Sections() {
		all = append(all, section.Text)
	}
	return all
}

func links(in *preflight.Instructions) []string { return slices.Collect(depends.Links(in)) }

// A sandbox is a remote file system that counts opens and can hold them up.
type sandbox struct {
	fstest.MapFS
	mu     sync.Mutex
	opens  map[string]int
	onOpen func(name string) error // runs after the content is taken
}

func remote(tb testing.TB, content files, opts preflight.LoaderOptions) (project, *sandbox) {
	tb.Helper()
	box := &sandbox{MapFS: fstest.MapFS{}, opens: map[string]int{}}
	for name, text := range content {
		box.MapFS[name] = &fstest.MapFile{Data: []byte(text)}
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			target = strings.ReplaceAll(target, "$ROOT", "/workspace")
			box.MapFS[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	opts.FS = box
	return open(tb, "/workspace", &opts), box
}

func (s *sandbox) Open(name string) (fs.File, error) {
	s.mu.Lock()
	s.opens[name]++
	file, err := s.MapFS.Open(name)
	s.mu.Unlock()
	if err == nil && s.onOpen != nil {
		err = s.onOpen(name)
	}
	return file, err
}

// hold blocks opens of name until release is called.
func (s *sandbox) hold(name string) (release func()) {
	gate := make(chan struct{})
	s.onOpen = func(opened string) error {
		if opened == name {
			<-gate
		}
		return nil
	}
	return func() { close(gate) }
}

// everywhere runs a test on the local disk and on a host's file system.
func everywhere(t *testing.T, content files, opts preflight.LoaderOptions, test func(*testing.T, project)) {
	t.Run("disk", func(t *testing.T) { test(t, onDisk(t, content, &opts)) })
	t.Run("FS", func(t *testing.T) {
		p, _ := remote(t, content, opts)
		test(t, p)
	})
}
