schema:
  - schema.graphqls
  - graph/*.graphqls

exec:
  layout: follow-schema
  dir: graph/generated
  package: generated
  worker_limit: 8

model:
  filename: graph/model/generated.go
  package: model

# Resolvers are written by hand in graph/, and cost is counted in graph/limits.go.
omit_complexity: true
omit_getters: true
omit_root_models: true
omit_gqlgen_version_in_file_notice: true
skip_mod_tidy: true
skip_validation: true

autobind:
  - rouse/graph/view

models:
  ID: {model: [github.com/99designs/gqlgen/graphql.ID, rouse/graph/scalar.ID]}
  String: {model: [github.com/99designs/gqlgen/graphql.String, rouse/graph/scalar.ID]}
  Upload: {model: rouse/graph/scalar.Upload}
  Date: {model: rouse/graph/scalar.Date}
  JSON: {model: [github.com/99designs/gqlgen/graphql.Any, rouse/graph/scalar.JSON]}

  AgentKind: {model: rouse/internal/core.AgentKind}
  AgentModel: {model: rouse/internal/core.AgentModel}
  AgentRunEventKind: {model: rouse/internal/core.StepKind}
  AgentState: {model: rouse/internal/core.AgentState}
  AlertKind: {model: rouse/internal/core.AlertKind}
  ConnectorKind: {model: rouse/internal/core.ConnectorKind}
  FeedbackRating: {model: github.com/99designs/gqlgen/graphql.String}
  HealthState: {model: rouse/internal/core.HealthState}
  KnowledgeSource: {model: github.com/99designs/gqlgen/graphql.String}
  KnowledgeState: {model: github.com/99designs/gqlgen/graphql.String}
  InactiveReason: {model: rouse/internal/core.InactiveReason}
  MessageRole: {model: rouse/internal/core.MessageRole}
  Outcome: {model: rouse/internal/core.Outcome}
  ProviderKind: {model: rouse/internal/core.ProviderKind}
  ReplyState: {model: rouse/internal/core.ReplyState}
  Role: {model: rouse/internal/core.Role}
  RunSource: {model: rouse/internal/core.RunSource}
  RunStatus: {model: rouse/internal/core.RunStatus}
  SignatureScheme: {model: rouse/internal/core.Scheme}

  AgentActiveTrigger: {model: rouse/internal/manage.Trigger}
  AgentJob: {model: rouse/internal/manage.Job}
  AgentRunTokenUsage: {model: rouse/internal/core.Usage}
  AgentTriggerCatalogEntry:
    model: rouse/internal/trigger.Type
    fields: {field_schemas: {fieldName: Fields}, required_fields: {fieldName: Fields}}
  AgentSkillCatalogEntry: {model: rouse/internal/core.Skill}
  Approval: {model: rouse/internal/manage.Approval}
  Command: {model: rouse/internal/core.Command}
  ConnectExternalAgentResult: {model: rouse/internal/manage.ConnectExternalAgentResult}
  Connector: {model: rouse/internal/manage.Connector}
  ConnectorHealth: {model: rouse/internal/manage.Health}
  CustomAgentProfile: {model: rouse/internal/core.Profile}
  ModelPrice: {model: rouse/internal/core.Price}
  NewToken: {model: rouse/internal/manage.NewToken}
  Note: {model: rouse/internal/core.Note}
  Provider: {model: rouse/internal/core.Provider}
  ProviderTest: {model: rouse/internal/manage.ProviderTest}
  Reply: {model: rouse/internal/core.Reply}
  ReplyTarget: {model: rouse/internal/manage.ReplyTarget}
  Route: {model: rouse/internal/manage.Trigger}
  SlackBot: {model: rouse/internal/manage.SlackBot}
  Token: {model: rouse/internal/core.Token}
  Tool: {model: rouse/internal/manage.Tool}
  ToolCall: {model: rouse/internal/core.ToolCall}
  ToolServer: {model: rouse/internal/core.ToolServer}
  TriggerFieldSchema: {model: rouse/internal/trigger.Field}
  TriggerRequiredField: {model: rouse/internal/trigger.Field}
  UpdateCustomAgentPayload: {model: rouse/internal/manage.UpdateCustomAgentPayload}
  UpsertJobOnAgentResult: {model: rouse/internal/manage.UpsertJobOnAgentResult}
  UpsertTriggerOnJobResult: {model: rouse/internal/manage.UpsertTriggerOnJobResult}

  AgentPolicyPatchInput: {model: rouse/internal/manage.AgentPolicyPatchInput}
  AgentSettingsInput: {model: rouse/internal/manage.AgentSettingsInput}
  ConnectCustomAgentInput: {model: rouse/internal/manage.ConnectCustomAgentInput}
  ConnectExternalAgentSyncInput: {model: rouse/internal/manage.ConnectExternalAgentSyncInput}
  ConnectorInput: {model: rouse/internal/manage.ConnectorInput}
  ConnectorUpdate: {model: rouse/internal/manage.ConnectorUpdate}
  CreateAgentInput: {model: rouse/internal/manage.CreateAgentInput}
  CreateBlankAgentInput: {model: rouse/internal/manage.CreateBlankAgentInput}
  ProviderInput: {model: rouse/internal/manage.ProviderInput}
  ProviderUpdate: {model: rouse/internal/manage.ProviderUpdate}
  RouteInput: {model: rouse/internal/manage.RouteInput}
  RouteUpdate: {model: rouse/internal/manage.RouteUpdate}
  ToolServerInput: {model: rouse/internal/manage.ToolServerInput}
  ToolServerUpdate: {model: rouse/internal/manage.ToolServerUpdate}
  UpdateAgentInput: {model: rouse/internal/manage.UpdateAgentInput}
  UpdateCustomAgentInput: {model: rouse/internal/manage.UpdateCustomAgentInput}

  Applied: {model: rouse/internal/manage.Applied}
  Change: {model: rouse/internal/manage.Change}
  ChangeAction: {model: rouse/internal/manage.ChangeAction}
  SecretValue: {model: rouse/internal/manage.SecretValue}

  AlertChannel: {model: rouse/internal/manage.AlertChannel}
  AlertChannelInput: {model: rouse/internal/manage.AlertChannelInput}
  AuditEntry: {model: rouse/internal/core.AuditEntry}
  Backtest: {model: rouse/internal/manage.Backtest}
  Budget: {model: rouse/internal/manage.BudgetUse}
  BudgetInput: {model: rouse/internal/manage.BudgetInput}
  Check: {model: rouse/internal/match.Check}
  Difference: {model: rouse/internal/manage.Difference}
  Estimate: {model: rouse/internal/manage.Estimate}
  EventSelection: {model: rouse/internal/manage.EventSelection}
  HourFigures: {model: rouse/internal/manage.HourFigures}
  OutcomeCount: {model: rouse/internal/manage.OutcomeCount}
  Queue: {model: rouse/internal/manage.Queue}
  ReplayResult: {model: rouse/internal/manage.ReplayResult}
  Stage: {model: rouse/internal/manage.Stage}
  StatusCount: {model: rouse/internal/manage.StatusCount}
  Tick: {model: rouse/internal/manage.Tick}
  TriggerDraft: {model: rouse/internal/manage.TriggerDraft}
  TriggerTest: {model: rouse/internal/manage.TriggerTest}
