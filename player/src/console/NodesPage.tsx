import { lengthText, SECOND } from "../time/format";
import { Badge, Notice, Page, type Tone } from "../ui";
import { ApplianceNotices, type Node, useAppliance } from "./cameras/appliance";
import { Cell, Table } from "./tables";

const STATES: Record<Node["state"], [string, Tone]> = { up: ["Up", "good"], leaving: ["Handing over", "warning"], down: ["Down", "bad"] };

export function NodesPage() {
  const status = useAppliance(2 * SECOND);
  return (
    <Page title="Nodes">
      <ApplianceNotices status={status} />
      {status && !status.nodes && <Notice tone="warning">Only an operator of the whole appliance can see its nodes.</Notice>}
      {status?.nodes && (
        <Table columns={["Node", "State", "Cameras", "Pipelines"]}>
          {status.nodes.map((node) => (
            <NodeRow key={node.name} node={node} answers={node.name === status.node} />
          ))}
        </Table>
      )}
    </Page>
  );
}

function NodeRow({ node, answers }: { node: Node; answers: boolean }) {
  const [label, tone] = STATES[node.state];
  const lasted = Math.round((Date.now() - Date.parse(node.started)) / SECOND) * SECOND;
  return (
    <tr>
      <Cell note={[node.leader && "Places the work", answers && "Serves this page"].filter(Boolean).join(" · ")}>
        <b>{node.name}</b>
      </Cell>
      <Cell>
        <Badge tone={node.problem ? "bad" : tone}>{label}</Badge> {node.state === "up" && lasted > 0 && <span class="muted">for {lengthText(lasted)}</span>}
      </Cell>
      <Cell note={node.maxCameras && `At most ${node.maxCameras}`}>{node.cameras}</Cell>
      <Cell>{node.pipelines}</Cell>
    </tr>
  );
}
