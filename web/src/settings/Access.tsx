import { KeyRound, ScrollText } from "lucide-react";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { useApi, useParam } from "../api/hooks";
import { graphql } from "../gql";
import type { Role, Token } from "../gql/graphql";
import { Dialog, editOrAdd, FormDialog, Remove } from "../ui/actions";
import { Input, Select } from "../ui/form";
import { words } from "../ui/format";
import { JsonTree } from "../ui/JsonTree";
import { Badge, Card, Empty, Loaded, Pager, Row, Rows, ShownOnce, Time } from "../ui/parts";

const TokenList = graphql(`
  query Tokens {
    tokens {
      id
      name
      role
      agent_id
      created_at
    }
  }
`);
const CreateToken = graphql(`
  mutation CreateToken($name: String!, $role: Role!) {
    create_token(name: $name, role: $role) {
      token
    }
  }
`);
const UpdateToken = graphql(`
  mutation UpdateToken($id: ID!, $name: String, $role: Role) {
    update_token(id: $id, name: $name, role: $role) {
      id
    }
  }
`);
const DeleteToken = graphql(`
  mutation DeleteToken($id: ID!) {
    delete_token(id: $id) {
      success
    }
  }
`);
const AuditLog = graphql(`
  query AuditLog($cursor: String) {
    audit_log(cursor: $cursor) {
      cursor
      items {
        id
        created_at
        token_name
        operation
        arguments
        changed
      }
    }
  }
`);

const roles: Record<Role, string> = {
  READER: "Reader: reads",
  OPERATOR: "Operator: also manages agents, triggers and sessions",
  ADMIN: "Admin: also providers, connectors, tools and tokens",
};

export function Tokens() {
  const { me, agentName } = useDirectory();
  return (
    <Card title="Tokens" hint="For the API, and for signing in here." flush actions={<TokenDialog />}>
      <Loaded query={useApi(TokenList)}>
        {({ tokens }) => (
          <Rows
            of={tokens}
            empty={
              <Empty icon={KeyRound} title="No stored tokens">
                Only ROUSE_ADMIN_TOKEN gives access.
              </Empty>
            }
          >
            {(token) => (
              <Row
                key={token.id}
                lead={<KeyRound />}
                title={token.name}
                detail={
                  <>
                    Made <Time at={token.created_at} />
                    {token.agent_id && ` · reaches only ${agentName(token.agent_id)}`}
                  </>
                }
              >
                {token.id === me.id && <Badge tone="info">You</Badge>}
                <Badge>{words(token.role)}</Badge>
                <TokenDialog token={token} />
                <Remove name={token.name} verb="Revoke" needs="ADMIN" action={() => request(DeleteToken, { id: token.id! })}>
                  Its clients stop working, and browsers that signed in with it are signed out.
                </Remove>
              </Row>
            )}
          </Rows>
        )}
      </Loaded>
    </Card>
  );
}

function TokenDialog({ token }: { token?: Token }) {
  return (
    <FormDialog
      {...editOrAdd("token", token?.name)}
      needs="ADMIN"
      reveal={(text?: string) => text && <ShownOnce label="Token" text={text} />}
      action={async (values) => {
        const input = { name: values.name!, role: values.role as Role };
        if (!token) return (await request(CreateToken, input)).create_token.token;
        await request(UpdateToken, { id: token.id!, ...input });
      }}
    >
      <Input name="name" label="Name" required initial={token?.name} />
      {!token?.agent_id && <Select name="role" label="Role" initial={token?.role} options={Object.entries(roles)} />}
    </FormDialog>
  );
}

export function Audit() {
  const [cursor] = useParam("cursor");
  return (
    <Card title="Audit log" hint="Which token changed what." flush>
      <Loaded query={useApi(AuditLog, { cursor }, { steady: true })}>
        {({ audit_log }) => (
          <>
            <Rows of={audit_log.items} empty={<Empty icon={ScrollText} title="No changes yet" />}>
              {(entry) => (
                <Row key={entry.id} title={<code>{entry.operation}</code>} detail={[entry.token_name, ...entry.changed].join(" · ")}>
                  <Time at={entry.created_at} />
                  <Dialog label="Arguments" title={entry.operation}>
                    {() => <JsonTree text={JSON.stringify(entry.arguments)} />}
                  </Dialog>
                </Row>
              )}
            </Rows>
            <Pager next={audit_log.cursor} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
