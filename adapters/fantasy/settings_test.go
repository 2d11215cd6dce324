package fantasybatch

import (
	"testing"

	"charm.land/fantasy"
	"github.com/stretchr/testify/assert"
)

func TestSettingsOfAnotherShapeAreRefused(t *testing.T) {
	type fewer struct{ Tools []fantasy.AgentTool }
	type more struct {
		Tools, Extra []fantasy.AgentTool
		Provided     []fantasy.ExecutableProviderTool
		Prepare      fantasy.PrepareStepFunction
	}
	assert.True(t, reachable([]fantasy.AgentOption{}))
	assert.False(t, reachable([]func(*fewer){}))
	assert.False(t, reachable([]func(*more){}))
}
