package mcpbatch

import (
	"crypto/sha256"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolbatch/toolbatch/batch/provider"
)

// An offer is a server's tool under the name that the model sees.
type offer struct {
	name string
	tool *mcp.Tool
}

// offers names the tools that are not left out. No name depends on the order of the list.
func (o *Options) offers(tools []*mcp.Tool) ([]offer, error) {
	var offers []offer
	sharing := map[string]int{} // by fitted name
	for _, tool := range tools {
		name := tool.Name
		if o.Rename != nil {
			if name = o.Rename(name); name == "" {
				continue
			}
		}
		offers = append(offers, offer{o.Prefix + name, tool})
		sharing[provider.FitName(o.Prefix+name)]++
	}
	owners := map[string]string{}
	for i, wanted := range offers {
		name := provider.FitName(wanted.name)
		// Of "a.b" and "a_b", the one that needed no change keeps its name.
		if name != wanted.name && sharing[name] > 1 {
			sum := sha256.Sum256([]byte(wanted.name))
			name = provider.FitName(fmt.Sprintf("%s_%x", name, sum[:4]))
		}
		if other, taken := owners[name]; taken {
			return nil, fmt.Errorf("the tools %q and %q would both be named %q", other, wanted.tool.Name, name)
		}
		owners[name], offers[i].name = wanted.tool.Name, name
	}
	return offers, nil
}
