import { ScrollText } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../api";
import { momentText } from "../../time/format";
import { Button, Empty, Notice, Page } from "../../ui";
import { useLoad } from "../../useLoad";
import { Cell, Table } from "../tables";

interface Entry {
  time: string;
  actor: string;
  address?: string;
  action: string;
  scope?: string;
  target?: string;
  detail?: string;
}

export function AuditPage() {
  const [limit, setLimit] = useState(200);
  const { value: entries, error } = useLoad((signal) => api<Entry[]>(`/api/v1/audit?limit=${limit}`, { signal }), [limit]);
  return (
    <Page title="Audit trail">
      <Notice>{error}</Notice>
      {entries?.length === 0 && (
        <Empty icon={ScrollText} title="Nothing has happened yet">
          Changes, sign-ins, links and exports are listed here.
        </Empty>
      )}
      {!!entries?.length && (
        <Table columns={["Time", "Who", "What", "Scope"]}>
          {entries.map((entry, i) => (
            <tr key={i}>
              <Cell>{momentText(Date.parse(entry.time))}</Cell>
              <Cell note={entry.address}>{entry.actor}</Cell>
              <Cell note={entry.detail}>
                {entry.action} <b>{entry.target}</b>
              </Cell>
              <Cell>{entry.scope}</Cell>
            </tr>
          ))}
        </Table>
      )}
      {entries?.length === limit && <Button onClick={() => setLimit(limit * 4)}>Show more</Button>}
    </Page>
  );
}
