module github.com/toolbatch/toolbatch/adapters/mcp

go 1.26.0

require (
	github.com/modelcontextprotocol/go-sdk v1.9.1
	github.com/toolbatch/toolbatch v0.0.0-20270104175654-7c9f662a94d1
	github.com/stretchr/testify v1.12.1
	go.uber.org/goleak v1.3.0
	golang.org/x/sync v0.25.0
)

require golang.org/x/image v0.48.0 // indirect

require (
	github.com/bmatcuk/doublestar/v4 v4.10.9 // indirect
	github.com/git-pkgs/gitignore v1.4.0 // indirect
	github.com/google/jsonschema-go v0.4.4 // indirect
	github.com/toolbatch/toolbatch/internal/adaptertest v0.0.0-20270104175654-7c9f662a94d1
	github.com/segmentio/asm v1.1.3 // indirect
	github.com/segmentio/encoding v0.5.4 // indirect
	github.com/yosida95/uritemplate/v3 v3.0.2 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/oauth2 v0.35.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
	golang.org/x/time v0.15.0 // indirect
	mvdan.cc/sh/v3 v3.15.0 // indirect
)

replace github.com/toolbatch/toolbatch => ../..

replace github.com/toolbatch/toolbatch/internal/adaptertest => ../../internal/adaptertest
