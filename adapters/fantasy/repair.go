package fantasybatch

import (
	"context"
	"encoding/json"
	"slices"

	"charm.land/fantasy"
	"charm.land/fantasy/jsonrepair"
)

// wrapRepair shows a Generate which calls fantasy is going to run. It has no
// callback for a call, but asks for the repair of each one that fails validation,
// in order, before it runs any.
func (r *run) wrapRepair(host fantasy.RepairToolCallFunction) fantasy.RepairToolCallFunction {
	if host == nil {
		host = repairJSON
	}
	return func(ctx context.Context, options fantasy.ToolCallRepairOptions) (*fantasy.ToolCallContent, error) {
		repaired, err := host(ctx, options)
		original := toolCall(options.OriginalToolCall)
		at := slices.Index(r.unchecked, original)
		if at < 0 {
			return repaired, err
		}
		r.expected, r.unchecked = append(r.expected, r.unchecked[:at]...), r.unchecked[at+1:]
		if err == nil && repaired != nil && r.accepts(toolCall(*repaired)) {
			r.expect(*repaired)
		}
		return repaired, err
	}
}

// repairJSON is what fantasy does when it has no function for repairs.
func repairJSON(_ context.Context, options fantasy.ToolCallRepairOptions) (*fantasy.ToolCallContent, error) {
	call := options.OriginalToolCall
	var err error
	call.Input, err = jsonrepair.RepairJSON(call.Input)
	return &call, err
}

// accepts reports whether fantasy's validation will pass call as it is.
func (r *run) accepts(call fantasy.ToolCall) bool {
	var fields map[string]any // as in fantasy, which also refuses a number out of range
	if json.Unmarshal([]byte(call.Input), &fields) != nil {
		return false
	}
	tool := r.tools.byName[call.Name]
	if tool == nil {
		_, provided := r.provided[call.Name]
		return provided && r.offers(call.Name)
	}
	return !slices.ContainsFunc(tool.Info().Required, func(name string) bool {
		_, given := fields[name]
		return !given
	})
}

// offers reports whether the tool is active in this step.
func (r *run) offers(name string) bool {
	return slices.ContainsFunc(r.offered, func(tool fantasy.Tool) bool { return tool.GetName() == name })
}
