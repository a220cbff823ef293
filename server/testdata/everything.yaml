budget:
  cost_per_month: 250.5
providers:
  - name: Dry
    kind: DRY_RUN
  - name: Local
    kind: OPENAI
    base_url: MODEL_URL/v1
    api_key: ${PROVIDER_LOCAL_API_KEY}
    model: small
    default: true
prices:
  - model: small
    input_per_million: 0.25
    output_per_million: 2
tool_servers:
  - name: tracker
    url: TOOLS_URL
    header: X-Api-Key
    token: ${TOOL_SERVER_TRACKER_TOKEN}
skills:
  - name: Style
    description: How to write
    content: |-
      Lead with the cause.
        Keep it short.
connectors:
  - name: Door
    scheme: TOKEN
    secret: ${CONNECTOR_DOOR_SECRET}
    redact:
      - user.email
    body_storage_mb: 5
  - name: Slack
    kind: SLACK
    secret: ${CONNECTOR_SLACK_SECRET}
    bot_token: ${CONNECTOR_SLACK_BOT_TOKEN}
    api_url: SLACK_URL
alert_channels:
  - name: Pager
    url: MODEL_URL/pager
    secret: ${ALERT_CHANNEL_PAGER_SECRET}
  - name: Ops
    connector: Slack
    channel: ops
agents:
  - name: Doctor
    active: true
    role: CI
    plan: Find the cause.
    provider: Dry
    settings:
      runs_per_hour: 0
      memory: true
    budget:
      tokens_per_day: 1000
    skills:
      - Style
    tools:
      - tracker/close
    requires_approval:
      - tracker/close
    commands:
      - name: why
        prompt: Explain {args}
    triggers:
      - name: failures
        type: webhook
        connector: Door
        fields:
          filter: status = failed
          path: /ci
      - name: mentions
        type: slack-mention
        paused: true
        connector: Slack
        fields:
          channel: "*"
    jobs:
      - name: Review
        enabled: false
        instructions: Look back.
        triggers:
          - name: weekly
            type: schedule
            fields:
              cron: 0 9 * * MON
            reply:
              url: MODEL_URL/replies
              secret: ${AGENT_DOCTOR_WEEKLY_REPLY_SECRET}
          - name: launch
            type: once
            fields:
              at: "2030-01-07T09:00:00Z"
            reply:
              connector: Slack
              channel: ops
  - name: Outsider
    active: false
    callback_url: MODEL_URL/callback
    signing_secret: ${AGENT_OUTSIDER_SIGNING_SECRET}
