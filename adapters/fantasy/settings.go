package fantasybatch

import (
	"reflect"
	"slices"

	"charm.land/fantasy"
)

// settings points at the places where an agent keeps tools, or a function that
// can change the tools or the calls. Fantasy does not export them and has no hook
// around a tool's run, so without this a tool from an AgentOption would get round the batch.
type settings struct {
	tools         *[]fantasy.AgentTool
	providerTools *[]fantasy.ExecutableProviderTool
	prepareStep   *fantasy.PrepareStepFunction
	repair        *fantasy.RepairToolCallFunction
}

// settingsIn takes fantasy's own settings, whose type S has no name out here.
func settingsIn[S any](s *S) settings {
	v := reflect.ValueOf(s).Elem()
	return settings{
		soleField[[]fantasy.AgentTool](v), soleField[[]fantasy.ExecutableProviderTool](v),
		soleField[fantasy.PrepareStepFunction](v), soleField[fantasy.RepairToolCallFunction](v),
	}
}

// soleField returns the field of type T, or nil unless there is exactly one.
func soleField[T any](s reflect.Value) (found *T) {
	for i := range s.NumField() {
		if field := s.Field(i); field.Type() == reflect.TypeFor[T]() {
			if found != nil {
				return nil
			}
			found = (*T)(field.Addr().UnsafePointer())
		}
	}
	return found
}

// reachable reports whether options of this type keep their settings as expected.
func reachable[S any]([]func(*S)) bool {
	s := settingsIn(new(S))
	return s.tools != nil && s.providerTools != nil && s.prepareStep != nil && s.repair != nil
}

// thenChange returns opts with one more, which calls change.
func thenChange[S any](opts []func(*S), change func(settings)) []func(*S) {
	return append(slices.Clip(opts), func(s *S) { change(settingsIn(s)) })
}
