// Package process runs shell commands and keeps their output.
package process
