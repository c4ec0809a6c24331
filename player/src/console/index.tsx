// What the shell takes from the console.
import { Cctv, KeyRound, type LucideIcon, ScrollText, Server, Users, Workflow } from "lucide-preact";
import type { ComponentType } from "preact";
import { AccessPage } from "./access/AccessPage";
import { AuditPage } from "./access/AuditPage";
import { CameraPage } from "./cameras/CameraPage";
import { CamerasPage } from "./cameras/CamerasPage";
import "./console.css";
import { NodesPage } from "./NodesPage";
import { PipelinesPage } from "./PipelinesPage";
import { SecretsPage } from "./SecretsPage";
import { EVERYWHERE, may, mayAnywhere, type Role } from "./session";

export { Account } from "./access/Account";
export { SignIn } from "./access/SignIn";

export interface ConsolePage {
  /** A preact-iso route under /console/, such as /console/cameras/:scope/:name. */
  path: string;
  component: ComponentType;
  /** Puts the page in the navigation bar. */
  menu?: { label: string; icon: LucideIcon };
}

/** A page that is in the menu of those who have a role in some scope. */
const listed = (role: Role, path: string, component: ComponentType, label: string, icon: LucideIcon): ConsolePage => ({
  path,
  component,
  get menu() {
    return mayAnywhere(role) ? { label, icon } : undefined;
  },
});

export const pages: ConsolePage[] = [
  listed("viewer", "/console/cameras", CamerasPage, "Cameras", Cctv),
  { path: "/console/cameras/new", component: CameraPage },
  { path: "/console/cameras/:scope/:name", component: CameraPage },
  listed("operator", "/console/pipelines", PipelinesPage, "Pipelines", Workflow),
  listed("operator", "/console/secrets", SecretsPage, "Secrets", KeyRound),
  {
    path: "/console/nodes",
    component: NodesPage,
    get menu() {
      return may("operator", EVERYWHERE) ? { label: "Nodes", icon: Server } : undefined;
    },
  },
  listed("admin", "/console/access", AccessPage, "Access", Users),
  listed("admin", "/console/audit", AuditPage, "Audit", ScrollText),
];
