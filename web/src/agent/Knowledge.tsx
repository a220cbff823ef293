import { BookOpen, Brain, SquareSlash } from "lucide-react";
import { request } from "../api/client";
import { poll, useApi } from "../api/hooks";
import { graphql } from "../gql";
import type { SkillsQuery } from "../gql/graphql";
import { editOrAdd, FormDialog, Remove, Toggle } from "../ui/actions";
import { Input, TextArea } from "../ui/form";
import { Card, Empty, Loaded, Row, Rows, Time } from "../ui/parts";
import { ConfigureAgent, type Agent } from "./operations";

const SkillList = graphql(`
  query Skills {
    agent_skills_catalog {
      id
      name
      description
      content
    }
  }
`);
const CreateSkill = graphql(`
  mutation CreateSkill($name: String!, $content: String!, $description: String) {
    create_agent_skill(name: $name, content: $content, description: $description) {
      id
    }
  }
`);
const UpdateSkill = graphql(`
  mutation UpdateSkill($id: ID!, $name: String, $content: String, $description: String) {
    update_agent_skill(id: $id, name: $name, content: $content, description: $description) {
      id
    }
  }
`);
const DeleteSkill = graphql(`
  mutation DeleteSkill($id: ID!) {
    delete_agent_skill(id: $id) {
      success
    }
  }
`);
const AddSkill = graphql(`
  mutation AddSkill($agent: ID!, $skill: ID!) {
    result: add_skill_to_agent(agent_id: $agent, skill_id: $skill) {
      success
    }
  }
`);
const RemoveSkill = graphql(`
  mutation RemoveSkill($agent: ID!, $skill: ID!) {
    result: remove_skill_from_agent(agent_id: $agent, skill_id: $skill) {
      success
    }
  }
`);

export function Skills({ agent }: { agent: Agent }) {
  return (
    <Card
      title="Skills"
      hint="Instructions that agents share. Those that this agent uses join its system prompt."
      flush
      actions={<SkillDialog agent={agent.id} />}
    >
      <Loaded query={useApi(SkillList)}>
        {({ agent_skills_catalog }) => (
          <Rows of={agent_skills_catalog} empty={<Empty icon={BookOpen} title="No skills yet" />}>
            {(skill) => (
              <Row key={skill.id} title={skill.name} detail={skill.description}>
                <Toggle
                  label="Use"
                  name={`Use ${skill.name}`}
                  on={agent.skill_ids.includes(skill.id!)}
                  action={(on) => request(on ? AddSkill : RemoveSkill, { agent: agent.id, skill: skill.id! })}
                />
                <SkillDialog agent={agent.id} skill={skill} />
                <Remove name={skill.name!} action={() => request(DeleteSkill, { id: skill.id! })} />
              </Row>
            )}
          </Rows>
        )}
      </Loaded>
    </Card>
  );
}

function SkillDialog({ agent, skill }: { agent: string; skill?: NonNullable<SkillsQuery["agent_skills_catalog"]>[number] }) {
  return (
    <FormDialog
      {...editOrAdd("skill", skill?.name)}
      action={async ({ name = "", content = "", description }): Promise<unknown> => {
        if (skill) return request(UpdateSkill, { id: skill.id!, name, content, description });
        const made = await request(CreateSkill, { name, content, description });
        return request(AddSkill, { agent, skill: made.create_agent_skill!.id! });
      }}
    >
      <Input name="name" label="Name" required initial={skill?.name} />
      <Input name="description" label="When to use it" initial={skill?.description} />
      <TextArea
        name="content"
        label="Instructions"
        required
        initial={skill?.content}
        hint="In Markdown. A change reaches every agent that uses the skill."
      />
    </FormDialog>
  );
}

const SetCommand = graphql(`
  mutation SetCommand($agent: ID!, $name: String!, $prompt: String!, $description: String) {
    set_agent_command(agent_id: $agent, name: $name, prompt: $prompt, description: $description) {
      id
    }
  }
`);
const RemoveCommand = graphql(`
  mutation RemoveCommand($agent: ID!, $name: String!) {
    remove_agent_command(agent_id: $agent, name: $name) {
      id
    }
  }
`);

export function Commands({ agent }: { agent: Agent }) {
  return (
    <Card title="Commands" hint="Stored prompts that a chat message calls up as /name." flush actions={<CommandDialog agent={agent.id} />}>
      <Rows of={agent.commands} empty={<Empty icon={SquareSlash} title="No commands yet" />}>
        {(command) => (
          <Row key={command.name} title={<code>/{command.name}</code>} detail={command.description ?? command.prompt.slice(0, 200)}>
            <CommandDialog agent={agent.id} command={command} />
            <Remove name={`/${command.name}`} action={() => request(RemoveCommand, { agent: agent.id, name: command.name })} />
          </Row>
        )}
      </Rows>
    </Card>
  );
}

function CommandDialog({ agent, command }: { agent: string; command?: Agent["commands"][number] }) {
  return (
    <FormDialog
      {...editOrAdd("command", command?.name)}
      action={({ name = "", prompt = "", description }) => request(SetCommand, { agent, name, prompt, description })}
    >
      <Input name="name" label="Name" mono required readOnly={!!command} initial={command?.name} placeholder="review" />
      <Input name="description" label="Description" initial={command?.description} />
      <TextArea name="prompt" label="Prompt" required initial={command?.prompt} hint="{args} stands for the rest of the message." />
    </FormDialog>
  );
}

const Notes = graphql(`
  query Notes($agent: ID!) {
    agent_memory(agent_id: $agent) {
      key
      value
      updated_at
    }
  }
`);
const SetNote = graphql(`
  mutation SetNote($agent: ID!, $key: String!, $value: String!) {
    set_agent_note(agent_id: $agent, key: $key, value: $value) {
      key
    }
  }
`);
const DeleteNote = graphql(`
  mutation DeleteNote($agent: ID!, $key: String!) {
    delete_agent_note(agent_id: $agent, key: $key) {
      success
    }
  }
`);

export function Memory({ agent: { id, memory } }: { agent: Agent }) {
  const toggle = (
    <Toggle label="Give it the memory tools" on={memory} action={(memory) => request(ConfigureAgent, { id, input: { memory } })} />
  );
  return (
    <Card
      title="Memory"
      hint="Notes that last from one session to the next."
      flush
      actions={
        <>
          {toggle}
          <NoteDialog agent={id} />
        </>
      }
    >
      <Loaded query={useApi(Notes, { agent: id }, poll)}>
        {({ agent_memory }) => (
          <Rows of={agent_memory} empty={<Empty icon={Brain} title="No notes yet" />}>
            {(note) => (
              <Row key={note.key} title={note.key} detail={<span className="typed">{note.value}</span>}>
                <Time at={note.updated_at} />
                <NoteDialog agent={id} note={note} />
                <Remove name={note.key} action={() => request(DeleteNote, { agent: id, key: note.key })} />
              </Row>
            )}
          </Rows>
        )}
      </Loaded>
    </Card>
  );
}

function NoteDialog({ agent, note }: { agent: string; note?: { key: string; value: string } }) {
  return (
    <FormDialog {...editOrAdd("note", note?.key)} action={({ key = "", value = "" }) => request(SetNote, { agent, key, value })}>
      <Input name="key" label="Key" required readOnly={!!note} initial={note?.key} />
      <TextArea name="value" label="Note" required initial={note?.value} />
    </FormDialog>
  );
}
