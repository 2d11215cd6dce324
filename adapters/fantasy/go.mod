module github.com/toolbatch/toolbatch/adapters/fantasy

go 1.26.6

require (
	charm.land/fantasy v0.41.2
	github.com/toolbatch/toolbatch v0.0.0-20270104175654-7c9f662a94d1
	github.com/stretchr/testify v1.12.1
	go.uber.org/goleak v1.3.0
)

require golang.org/x/image v0.48.0 // indirect

require (
	github.com/charmbracelet/x/exp/slice v0.0.0-20250904123553-b4e2667e5ad5 // indirect
	github.com/go-json-experiment/json v0.0.0-20260623181947-01eb4420fa68 // indirect
	github.com/go-viper/mapstructure/v2 v2.5.0 // indirect
	github.com/goccy/go-yaml v1.19.2 // indirect
	github.com/kaptinlin/jsonpointer v0.4.28 // indirect
	github.com/kaptinlin/jsonschema v0.9.8 // indirect
	github.com/toolbatch/toolbatch/internal/adaptertest v0.0.0-20270104175654-7c9f662a94d1
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/net v0.58.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/toolbatch/toolbatch => ../..

replace github.com/toolbatch/toolbatch/internal/adaptertest => ../../internal/adaptertest
