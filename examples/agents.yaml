# rouse apply -f examples/agents.yaml, with OPENAI_API_KEY and GITLAB_SECRET set.
providers:
  - name: OpenAI
    kind: OPENAI
    api_key: ${OPENAI_API_KEY}
    model: gpt-5.2
skills:
  - name: House style
    content: |
      Lead with the cause.
      Keep to five lines.
connectors:
  - name: GitLab
    scheme: GITLAB
    secret: ${GITLAB_SECRET}
agents:
  - name: CI doctor
    active: true
    plan: Find out why the job failed, and say how to mend it.
    skills: [House style]
    settings:
      runs_per_hour: 30
    budget:
      tokens_per_day: 500_000
    triggers:
      - name: failed jobs
        type: webhook
        connector: GitLab
        fields:
          path: /ci
          filter: build_status = failed
          prompt: "Job {body.build_name} failed on {body.ref}."
    jobs:
      - name: Weekly review
        instructions: List the jobs that failed more than once.
        triggers:
          - name: Monday morning
            type: schedule
            fields:
              cron: "0 9 * * MON"
              timezone: Europe/Warsaw
