import { Plus, X } from "lucide-preact";
import { Button, IconButton } from "../../ui";
import { SelectField, TextField, useScopes } from "../forms";
import { EVERYWHERE, homeScope, may, type Role } from "../session";

export type Grant = [scope: string, role: Role];

const MEANINGS: [Role, string][] = [
  ["viewer", "Viewer: watches, exports"],
  ["operator", "Operator: also cameras"],
  ["admin", "Admin: also access"],
];

export const rolesText = (roles: Record<string, Role>) =>
  Object.entries(roles)
    .map(([scope, role]) => (scope === EVERYWHERE ? `${role} everywhere` : `${role} in ${scope}`))
    .join(", ");

export const firstGrant = (): Grant => [homeScope("admin"), "viewer"];

export function RoleFields({ grants, onChange }: { grants: Grant[]; onChange(grants: Grant[]): void }) {
  const everywhere = may("admin", EVERYWHERE);
  const scopes = [...(everywhere ? [EVERYWHERE] : []), ...(useScopes("admin") ?? [])];
  return (
    <>
      {grants.map(([scope, role], i) => (
        <div key={i} class="console-beside">
          <TextField label={everywhere ? "Scope (* is all)" : "Scope"} name="scope" required suggestions={scopes} value={scope} onChange={(value) => onChange(grants.with(i, [value.trim(), role]))} />
          <SelectField label="Role" name="role" options={MEANINGS} value={role} onChange={(value) => onChange(grants.with(i, [scope, value as Role]))} />
          {grants.length > 1 && <IconButton label="Remove this role" icon={X} onClick={() => onChange(grants.toSpliced(i, 1))} />}
        </div>
      ))}
      <div>
        <Button kind="quiet" icon={Plus} onClick={() => onChange([...grants, ["", "viewer"]])}>
          Another scope
        </Button>
      </div>
    </>
  );
}
