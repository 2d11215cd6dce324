// What the adapters' tests share. It is a module of its own, so that an adapter
// gets the version it was written with, whichever version of the library a user has.
module github.com/toolbatch/toolbatch/internal/adaptertest

go 1.26.0

require (
	github.com/toolbatch/toolbatch v0.0.0-20270104175654-7c9f662a94d1
	github.com/stretchr/testify v1.12.1
)

require (
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/image v0.48.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/toolbatch/toolbatch => ../..
