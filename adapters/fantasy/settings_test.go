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
		Repair       fantasy.RepairToolCallFunction
	}
	assert.True(t, reachable([]fantasy.AgentOption{}))
	assert.False(t, reachable([]func(*fewer){}))
	assert.False(t, reachable([]func(*more){}))
}

func TestOnlyKnownBehaviorsAreAccepted(t *testing.T) {
	real := observed
	defer func() { observed = real }()
	assert.True(t, real().known())
	observed = func() behavior { return behavior{generateRan: 1, streamRan: 1, failed: true} }
	_, err := NewAgent(new(trialModel), nil)
	assert.ErrorContains(t, err, "not supported")
}

// ErrorsAreResults tells the other tests which kind of version they run on.
func ErrorsAreResults() bool { return observed() == errorsAreResults }
