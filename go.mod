module github.com/toolbatch/toolbatch

go 1.26.0

require (
	github.com/bmatcuk/doublestar/v4 v4.10.9
	github.com/git-pkgs/gitignore v1.4.0
	github.com/google/jsonschema-go v0.4.4
	github.com/stretchr/testify v1.12.1
	go.uber.org/goleak v1.3.0
	golang.org/x/image v0.48.0
	golang.org/x/sync v0.25.0
	golang.org/x/sys v0.51.0
	golang.org/x/text v0.45.0
	mvdan.cc/sh/v3 v3.15.0
	pgregory.net/rapid v1.3.0
)

require go.yaml.in/yaml/v3 v3.0.5 // indirect
