package main

import "syscall"

// capMemory makes the kernel refuse this process more than so many bytes of data.
func capMemory(bytes uint64) error {
	return syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: bytes, Max: bytes})
}
