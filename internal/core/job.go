package core

// Job is one duty of an agent: instructions, and the triggers that call for them.
type Job struct {
	ID           ID
	AgentID      ID
	Name         string
	Instructions string
	Enabled      bool
	// Removed keeps the row, so that the sessions which the job opened still have its instructions.
	Removed   bool
	CreatedAt Time
	UpdatedAt Time `gorm:"autoUpdateTime:false"`
}

// Label names the job in a message.
func (j *Job) Label() string { return "job " + j.ID.String() + " (" + j.Name + ")" }
