// Package save creates and replaces files so that nothing is lost.
package save
