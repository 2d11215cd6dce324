package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools/internal/process"
	"github.com/toolbatch/toolbatch/tools/internal/workspace"
)

// ErrClosed is the error of a call after [Set.Close], and is wrapped by that of a call which Close stopped.
var ErrClosed = errors.New("the tool set is closed")

// Options configure a [Set]. Nil and the zero value give Read, Glob, Grep, Write and Edit.
type Options struct {
	// ReadOnly leaves out Write and Edit. It does not restrict the tools of [Add].
	ReadOnly bool
	// Bash adds the shell. Its commands start in the root but are not confined
	// to it. BashOutput and KillShell come with it. It cannot go with ReadOnly.
	Bash bool
	// Env is the whole environment of commands, as NAME=value. Nil means that of
	// this process, without the variables whose name or value looks like a secret
	// and without the logins in URLs. That is no sandbox: a command can read what
	// this process can. Either way editors, pagers and password prompts are
	// turned off, through variables such as GIT_EDITOR and GIT_ASKPASS.
	Env []string
	// PassEnv names variables that are neither withheld nor overridden.
	PassEnv []string
	// ApplyPatch adds apply_patch, the editing tool that OpenAI's models are
	// trained on. ReadOnly leaves it out.
	ApplyPatch bool

	// Roots are more folders that the file tools may use, by absolute path. Each
	// must exist, and is confined and locked as the working folder is.
	Roots []string
	// ReadOnlyRoots are like Roots, but no file tool writes there. Where roots
	// nest the innermost decides, so one may lie inside the working folder.
	// Except on Windows, a hard link to a file there cannot be written either.
	ReadOnlyRoots []string
	// Deny reports the paths that no file tool opens, lists or searches, and
	// that are not read as instructions. It gets absolute paths with symlinks
	// resolved, in the letter case that is on disk. It is also asked about each
	// folder between a root and the path, and about a link that a call names.
	// Except on Windows, a hard link to a denied file in the roots is denied too.
	// It must be quick and safe for concurrent use. It does not bind Bash.
	Deny func(path string) bool
	// BlindWrites lets Write replace a file that the model has not read in full.
	// One that has changed since the model saw it is still refused.
	BlindWrites bool

	// Locker and Instructions are as in [batch.Options]. Set them here and not
	// there, so that direct calls of [Set.Dispatch] share them with the executors.
	// By default the Locker is that of the process, and the set has one loader.
	Locker       pathlock.Locker
	Instructions *preflight.Loader
}

// A Set is the tools for one working folder. It is safe for concurrent use, and any
// number of agents may share it.
type Set struct {
	space *workspace.Workspace
	opts  Options
	seen  ledger.Ledger // of the calls that belong to no agent

	commands *process.Runner // nil without Bash

	closing context.Context
	stop    context.CancelFunc
	busy    sync.WaitGroup

	mu    sync.RWMutex // guards tools, and orders busy.Add before Close
	tools []*entry
}

// Open returns the tools for the folder root, which must exist. A relative or
// empty root starts at the working directory. opts may be nil. The caller must
// close the set.
//
// Unless the set is ReadOnly, Open and each call first mend any save that a killed
// process has left half done in the roots.
func Open(root string, opts *Options) (*Set, error) {
	s := new(Set)
	if opts != nil {
		s.opts = *opts
	}
	if s.opts.ReadOnly && s.opts.Bash {
		return nil, errors.New("tools: a set with Bash cannot be ReadOnly")
	}
	if err := s.openRoot(root); err != nil {
		return nil, fmt.Errorf("tools: root: %w", err)
	}
	s.closing, s.stop = context.WithCancel(context.Background())
	if err := s.addBuiltIn(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.recover()
	return s, nil
}

func (s *Set) openRoot(dir string) error {
	space, err := workspace.Open(dir, workspace.Options{Roots: s.opts.Roots, ReadOnlyRoots: s.opts.ReadOnlyRoots, Deny: s.opts.Deny})
	if err != nil {
		return err
	}
	if s.opts.Instructions == nil {
		s.opts.Instructions, err = preflight.NewLoader(space.Dir(), nil)
	}
	if err != nil {
		return errors.Join(err, space.Close())
	}
	if space.HasDeny() {
		s.opts.Instructions = s.opts.Instructions.Denying(space.Denies)
	}
	s.space = space
	return nil
}

func (s *Set) addBuiltIn() error {
	read := readTool
	if others, readOnly := s.space.Others(); len(others) > 0 {
		read.Description += fmt.Sprintf(" By absolute path, the file tools also reach the folders %q.", others)
		if len(readOnly) > 0 {
			read.Description += fmt.Sprintf(" Nothing can be written in %q.", readOnly)
		}
	}
	errs := []error{
		Add(s, read),
		s.addSearch(),
	}
	if !s.opts.ReadOnly {
		errs = append(errs, Add(s, writeTool), Add(s, editTool))
		if s.opts.ApplyPatch {
			errs = append(errs, Add(s, s.patchTool()))
		}
	}
	if s.opts.Bash {
		errs = append(errs, s.addBash())
	}
	return errors.Join(errs...)
}

// Options returns new options for an executor of this set:
//
//	exec, err := batch.New(set.Dispatch, set.Options())
//
// Root, Roots, Locker and Instructions are the set's. Tools is [batch.DefaultTools]
// with the set's own declarations on top, which check a call's arguments before
// Before sees it. The caller may fill in the other fields, and add to Tools.
func (s *Set) Options() *batch.Options {
	declared := batch.DefaultTools()
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.opts.ReadOnly {
		refuse := func(call batch.Call) (batch.Access, error) { return batch.Access{}, s.unknown(call.Name) }
		declared[writeTool.Name], declared[editTool.Name] = refuse, refuse
	}
	for _, tool := range s.tools {
		declared[tool.Name] = tool.Declare
	}
	for _, name := range []string{"Read", "Glob", "Grep"} {
		declared[name] = batch.ReadOnly(declared[name])
	}
	roots, _ := s.space.Others()
	return &batch.Options{Root: s.space.Dir(), Roots: roots, Tools: declared, Locker: s.opts.Locker, Instructions: s.opts.Instructions}
}

// Definitions returns the name, description and JSON Schema of each tool, in a
// fixed order: the built-in tools, then the host's as they were added.
func (s *Set) Definitions() []batch.Definition {
	s.mu.RLock()
	defer s.mu.RUnlock()
	definitions := make([]batch.Definition, len(s.tools))
	for i, tool := range s.tools {
		definitions[i] = tool.Definition
		definitions[i].Schema = slices.Clone(tool.Schema)
	}
	return definitions
}

// Close cancels the running calls, kills what Bash has started, and waits for
// both, so a tool of the set must not call it. A save that has begun is
// finished. Later calls fail with [ErrClosed]. A second Close does nothing.
func (s *Set) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.busy.Wait()
	if s.commands != nil {
		s.commands.Close()
	}
	return s.space.Close()
}
