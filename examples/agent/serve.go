package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// serve is the server that the scripted model starts in the background. It
// offers the files of dir on a free port of the loopback interface.
func serve(dir string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("listening on http://%s\n", listener.Addr())
	files := http.FileServer(http.Dir(dir))
	server := http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Method, r.URL.EscapedPath())
		files.ServeHTTP(w, r)
	})}
	return server.Serve(listener)
}

// writeServeScript puts a serve.sh in root, which runs this program as the server.
func writeServeScript(root string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	script := "exec '" + strings.ReplaceAll(self, "'", `'\''`) + "' -serve src\n"
	return os.WriteFile(filepath.Join(root, "serve.sh"), []byte(script), 0o644)
}
