package einobatch

import (
	"fmt"
	"reflect"
)

// field returns the named field of the struct that pointer points at, for the few
// things that the adapter has to know and eino does not export.
func field[T any](pointer any, name string) (value T, err error) {
	if p := reflect.ValueOf(pointer); p.Kind() == reflect.Pointer && p.Elem().Kind() == reflect.Struct {
		if f := p.Elem().FieldByName(name); f.IsValid() && f.Type() == reflect.TypeFor[T]() {
			return *(*T)(f.Addr().UnsafePointer()), nil
		}
	}
	return value, fmt.Errorf("einobatch: this version of eino is not supported: %T has no field %s of type %v", pointer, name, reflect.TypeFor[T]())
}
