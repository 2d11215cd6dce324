package main

import "net/http"

func main() {
	server := http.Server{Addr: ":8080", ReadTimeout: timeout}
	panic(server.ListenAndServe())
}
