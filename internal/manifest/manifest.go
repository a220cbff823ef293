// Package manifest is the YAML file of `rouse export` and `rouse apply`. It knows no database.
package manifest

// File is a server's configuration. Things refer to each other by name.
type File struct {
	Budget        *Budget        `yaml:"budget,omitempty"`
	Providers     []Provider     `yaml:"providers,omitempty"`
	Prices        []Price        `yaml:"prices,omitempty"`
	ToolServers   []ToolServer   `yaml:"tool_servers,omitempty"`
	Skills        []Skill        `yaml:"skills,omitempty"`
	Connectors    []Connector    `yaml:"connectors,omitempty"`
	AlertChannels []AlertChannel `yaml:"alert_channels,omitempty"`
	Agents        []Agent        `yaml:"agents,omitempty"`
}

// Budget bounds what an agent, or the server, spends.
type Budget struct {
	TokensPerDay   *Whole  `yaml:"tokens_per_day,omitempty"`
	TokensPerMonth *Whole  `yaml:"tokens_per_month,omitempty"`
	CostPerDay     *Amount `yaml:"cost_per_day,omitempty"`
	CostPerMonth   *Amount `yaml:"cost_per_month,omitempty"`
}

// Provider is a model API.
type Provider struct {
	Name    Text    `yaml:"name"`
	Kind    Text    `yaml:"kind"`
	BaseURL Text    `yaml:"base_url,omitempty"`
	APIKey  *Secret `yaml:"api_key,omitempty"`
	Model   Text    `yaml:"model,omitempty"`
	Default Switch  `yaml:"default,omitempty"`
}

// Price is what a model costs.
type Price struct {
	Model            Text    `yaml:"model"`
	InputPerMillion  *Amount `yaml:"input_per_million"`
	OutputPerMillion *Amount `yaml:"output_per_million"`
}

// ToolServer is an MCP server at a URL.
type ToolServer struct {
	Name   Text    `yaml:"name"`
	URL    Text    `yaml:"url"`
	Header Text    `yaml:"header,omitempty"`
	Token  *Secret `yaml:"token,omitempty"`
}

// Skill is know-how that agents share.
type Skill struct {
	Name        Text `yaml:"name"`
	Description Text `yaml:"description,omitempty"`
	Content     Text `yaml:"content"`
}

// Connector is a webhook endpoint or a Slack bot.
type Connector struct {
	Name   Text    `yaml:"name"`
	Kind   Text    `yaml:"kind,omitempty"`
	Scheme Text    `yaml:"scheme,omitempty"`
	Secret *Secret `yaml:"secret,omitempty"`
	Header Text    `yaml:"header,omitempty"`
	// Redact is nil for the scheme's own list.
	Redact        *[]Text `yaml:"redact,omitempty"`
	BodyStorageMB *Whole  `yaml:"body_storage_mb,omitempty"`
	BotToken      *Secret `yaml:"bot_token,omitempty"`
	AppToken      *Secret `yaml:"app_token,omitempty"`
	APIURL        Text    `yaml:"api_url,omitempty"`
}

// Destination is a URL with its signing secret, or a Slack connector with a channel.
type Destination struct {
	URL       Text    `yaml:"url,omitempty"`
	Secret    *Secret `yaml:"secret,omitempty"`
	Connector Text    `yaml:"connector,omitempty"`
	Channel   Text    `yaml:"channel,omitempty"`
}

// AlertChannel is where alerts go.
type AlertChannel struct {
	Name        Text `yaml:"name"`
	Destination `yaml:",inline"`
}

// Agent is an agent with all that belongs to it.
type Agent struct {
	Name            Text      `yaml:"name"`
	Active          *Switch   `yaml:"active,omitempty"`
	Role            Text      `yaml:"role,omitempty"`
	RoleDescription Text      `yaml:"role_description,omitempty"`
	AvatarURL       Text      `yaml:"avatar_url,omitempty"`
	BackgroundColor Text      `yaml:"background_color,omitempty"`
	Goal            Text      `yaml:"goal,omitempty"`
	Plan            Text      `yaml:"plan,omitempty"`
	UserPrompt      Text      `yaml:"user_prompt,omitempty"`
	Provider        Text      `yaml:"provider,omitempty"`
	Model           Text      `yaml:"model,omitempty"`
	CallbackURL     Text      `yaml:"callback_url,omitempty"`
	SigningSecret   *Secret   `yaml:"signing_secret,omitempty"`
	Program         Text      `yaml:"program,omitempty"`
	Settings        Settings  `yaml:"settings,omitempty"`
	Budget          Budget    `yaml:"budget,omitempty"`
	Skills          []Text    `yaml:"skills,omitempty"`
	Tools           []Text    `yaml:"tools,omitempty"`
	NeedApproval    []Text    `yaml:"requires_approval,omitempty"`
	Commands        []Command `yaml:"commands,omitempty"`
	Triggers        []Trigger `yaml:"triggers,omitempty"`
	Jobs            []Job     `yaml:"jobs,omitempty"`
}

// Settings say how an agent runs.
type Settings struct {
	MaxConcurrentRuns *Whole `yaml:"max_concurrent_runs,omitempty"`
	RunsPerHour       *Whole `yaml:"runs_per_hour,omitempty"`
	MaxOutputTokens   *Whole `yaml:"max_output_tokens,omitempty"`
	MaxRunSeconds     *Whole `yaml:"max_run_seconds,omitempty"`
	MaxSteps          *Whole `yaml:"max_steps,omitempty"`
	MaxToolSeconds    *Whole `yaml:"max_tool_seconds,omitempty"`
	MaxToolResultKB   *Whole `yaml:"max_tool_result_kb,omitempty"`
	Memory            Switch `yaml:"memory,omitempty"`
}

// Command is a prompt that chat calls up as /name.
type Command struct {
	Name        Text `yaml:"name"`
	Description Text `yaml:"description,omitempty"`
	Prompt      Text `yaml:"prompt"`
}

// Job is one duty of an agent.
type Job struct {
	Name         Text      `yaml:"name"`
	Enabled      *Switch   `yaml:"enabled,omitempty"`
	Instructions Text      `yaml:"instructions,omitempty"`
	Triggers     []Trigger `yaml:"triggers,omitempty"`
}

// Trigger says when an agent runs. Its name is unique within the agent.
type Trigger struct {
	Name      Text            `yaml:"name"`
	Type      Text            `yaml:"type"`
	Paused    *Switch         `yaml:"paused,omitempty"`
	Connector Text            `yaml:"connector,omitempty"`
	Fields    map[string]Text `yaml:"fields,omitempty"`
	Reply     Destination     `yaml:"reply,omitempty"`
}
