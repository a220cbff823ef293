package core

// AgentKind says who does an agent's thinking.
type AgentKind string

// The kinds of agent that Rouse makes.
const (
	AgentPersonal AgentKind = "PERSONAL"
	AgentExternal AgentKind = "EXTERNAL"
)

// AgentState says whether an agent's triggers may wake it.
type AgentState string

// The states that Rouse gives an agent.
const (
	AgentActive   AgentState = "ACTIVE"
	AgentInactive AgentState = "INACTIVE"
	AgentDeleted  AgentState = "DELETED"
)

// Profile is how an agent presents itself.
type Profile struct {
	Name            string
	Role            string
	RoleDescription string
	AvatarURL       string
	BackgroundColor string
}

// Limits bound what an agent may spend.
type Limits struct {
	MaxConcurrentRuns int
	// RunsPerHour is unlimited at 0.
	RunsPerHour     int
	MaxOutputTokens int
	MaxRunSeconds   int
	MaxSteps        int
	MaxToolSeconds  int
	MaxToolResultKB int
}

// DefaultLimits are those of a new agent.
var DefaultLimits = Limits{
	MaxConcurrentRuns: 4,
	RunsPerHour:       100,
	MaxOutputTokens:   8192,
	MaxRunSeconds:     30 * 60,
	MaxSteps:          25,
	MaxToolSeconds:    120,
	MaxToolResultKB:   64,
}

// DefaultBudget is that of a new agent.
var DefaultBudget = Budget{TokensPerDay: 2_000_000}

// Agent is what triggers wake. A deleted one keeps its row, so that its history stays readable.
type Agent struct {
	ID             ID
	Kind           AgentKind
	State          AgentState
	InactiveReason InactiveReason
	Profile        Profile `gorm:"embedded"`
	Goal           string
	Plan           string
	UserPrompt     string
	// ProviderID is 0 for the default provider.
	ProviderID ID
	// Model overrides the provider's model.
	Model string
	Limits
	Budget
	// Tools are what it may call, and Gated those that need a person's approval.
	Tools    ToolSet `gorm:"serializer:json"`
	Gated    ToolSet `gorm:"serializer:json"`
	Memory   bool
	SkillIDs []ID       `gorm:"serializer:json"`
	Commands []*Command `gorm:"serializer:json"`

	// An EXTERNAL agent has a callback with its secret, or a program from the configuration file.
	CallbackURL   string
	SigningSecret Secret `gorm:"serializer:sealed"`
	Program       string

	VersionID ID
	CreatedAt Time
	UpdatedAt Time `gorm:"autoUpdateTime:false"`
}

// InactiveReason says why an agent was switched off.
type InactiveReason string

// DeactivatedByUser is the reason when none is given.
const DeactivatedByUser InactiveReason = "DEACTIVATED_BY_USER"

// AgentModel is one of monday.com's names for a model.
type AgentModel string

// VendorModels gives the vendor's id for each of monday.com's model names.
var VendorModels = map[AgentModel]string{
	"CLAUDE_SONNET_4_6": "claude-sonnet-4-6",
	"CLAUDE_OPUS_4_7":   "claude-opus-4-7",
	"CLAUDE_FABLE_5":    "claude-fable-5",
	"GPT_5_2":           "gpt-5.2",
	"GEMINI_2_5_FLASH":  "gemini-2.5-flash",
}

// AgentModel gives monday.com's name for the agent's model, if it has one.
func (a *Agent) AgentModel() *AgentModel {
	for name, id := range VendorModels {
		if id == a.Model {
			return &name
		}
	}
	return nil
}

// Label names the agent in a message.
func (a *Agent) Label() string { return "agent " + a.ID.String() + " (" + a.Profile.Name + ")" }

// Command is a stored prompt that a chat message calls up as /name.
type Command struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
}

// Skill is know-how that joins the system prompt of the agents that it is attached to.
type Skill struct {
	ID          ID
	Name        string
	Description string
	Content     string
	CreatedAt   Time
}

// Bounds on one agent's memory.
const (
	MaxMemoryBytes = 64 << 10
	MaxMemoryNotes = 200
	MaxMemoryKey   = 100
)

// Note is one entry of an agent's memory.
type Note struct {
	AgentID   ID
	Key       string
	Value     string
	UpdatedAt Time `gorm:"autoUpdateTime:false"`
}
