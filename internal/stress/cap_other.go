//go:build !linux

package main

import "errors"

func capMemory(uint64) error { return errors.ErrUnsupported }
