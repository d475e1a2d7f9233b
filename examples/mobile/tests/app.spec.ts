import { expect } from "@playwright/test";
import { test } from "./fixtures";
import { PUSH_TOKEN } from "./phone";

test("a sign-in shows the list and outlives a restart, and a bad token is refused", async ({
  phone,
  world,
}) => {
  const { page } = phone;
  const rows = page.getByRole("link");
  await expect(rows.first()).toContainText("Pinned");
  await page.reload();
  await world.server.send("<b>From</b> the desk");
  await rows.filter({ hasText: "<b>From</b> the desk" }).filter({ hasText: "Unread" }).click();
  await expect(phone.transcript).toContainText("> <b>From</b> the desk");
  await phone.tap("Back");
  await expect(rows.filter({ hasText: "the desk" })).not.toContainText("Unread");

  await phone.tap("Sign out");
  await phone.signIn(world.server.url, "wrong");
  await expect(page.getByRole("alert")).toContainText("token");
});

test("a reply streams, and queued messages can be moved, edited, deleted, steered and run", async ({
  phone,
}) => {
  const { queued, transcript } = phone;
  async function choose(text: string, action: string) {
    await queued.filter({ hasText: text }).click();
    await phone.tap(action);
  }
  await phone.tap("New chat");
  await phone.send("slow 2000");
  await expect(transcript).toContainText("1 2 3");
  for (const text of ["alpha", "beta", "gamma", "delta", "epsilon"]) await phone.send(text);
  await expect(queued).toHaveCount(5);

  await choose("beta", "Up");
  await expect(queued).toHaveText(["beta", "alpha", "gamma", "delta", "epsilon"]);
  await choose("gamma", "Delete");
  await expect(queued).toHaveCount(4);
  await choose("alpha", "Edit");
  await expect(phone.message).toHaveValue("alpha");
  await phone.tap("Pause");
  await expect(phone.page.getByText("3 queued, paused")).toBeVisible();
  await choose("delta", "Steer");
  await expect(queued.first()).toHaveText("Steering: delta");
  await phone.tap("Stop");
  await expect(queued).toHaveText(["delta", "beta", "epsilon"]);
  await choose("epsilon", "Run now");
  await expect(transcript).toContainText("> epsilon");
  await phone.tap("Resume");
  await expect(transcript).toContainText("> beta");
  await expect(queued).toHaveCount(0);
});

test("a network request can be denied, or granted in part", async ({ phone }) => {
  await phone.tap("New chat");
  await phone.send("network");
  await expect(phone.transcript).toContainText("Allow network access?");
  await phone.send("Too soon");
  await expect(phone.page.getByRole("alert")).toContainText("Grant or deny");
  await expect(phone.message).toHaveValue("Too soon");
  await phone.tap("Deny");
  await expect(phone.transcript).toContainText("Network access: none");

  await phone.send("network");
  await phone.page.getByRole("switch", { name: "data.example" }).click();
  await phone.tap("Grant");
  await expect(phone.page.getByText("Network access: docs.example", { exact: true })).toBeVisible();
});

test("a question is answered, a call approved, and a failed turn retried", async ({ phone }) => {
  await phone.tap("New chat");
  for (const [text, button, outcome] of [
    ["question", "SGD", "The tool told me"],
    ["approve", "Approve", "Decision: approved"],
    ["fail", "Retry", "The retry worked."],
  ] as const) {
    await phone.send(text);
    await phone.tap(button);
    await expect(phone.transcript).toContainText(outcome);
  }
});

test("the app lets go of its socket in the background, and catches up on return", async ({
  phone,
  world,
}) => {
  const id = await world.server.send("Before the pocket");
  await phone.page.getByRole("link", { name: "Before the pocket" }).click();
  await expect(phone.transcript).toContainText("> Before the pocket");

  await phone.setOnScreen(false);
  await world.server.send("In the pocket", id);
  await expect.poll(() => world.server.conversation(id, "isUnread")).toEqual({ isUnread: true });
  await expect(phone.page.getByText("Reconnecting…")).toBeVisible();
  await expect(phone.transcript).not.toContainText("In the pocket");
  await phone.setOnScreen(true);
  await expect(phone.transcript).toContainText("> In the pocket");
});

test("a message that was sent with no connection goes at the next start", async ({ phone, world }) => {
  const { page } = phone;
  await phone.tap("New chat");
  await page.route(`${world.server.url}/**`, (route) => route.abort());
  await phone.send("From the tunnel");
  await expect(page.getByText("Sending: From the tunnel")).toBeVisible();
  await page.goto("about:blank");
  await page.unrouteAll();

  await page.goto(world.app);
  await expect(page.getByRole("link", { name: "From the tunnel" })).toHaveCount(1);
});

test("a registered phone gets a push that opens its conversation, until it signs out", async ({
  phone,
  world,
}) => {
  const { server, pushes } = world;
  const devices = () => server.graphql("{ viewer { devices { nodes { kind } } } }");
  const toggle = phone.page.getByRole("switch", { name: "Push notifications" });
  await toggle.click();
  await expect(toggle).toBeChecked();
  expect(await devices()).toEqual({ viewer: { devices: { nodes: [{ kind: "EXPO" }] } } });

  const id = await server.send("Buzz me");
  const push = () => pushes.find(({ data }) => data.conversationId === id);
  await expect.poll(push).toMatchObject({ to: PUSH_TOKEN });
  for (const app of ["running", "closed"] as const) {
    await phone.tapPush(push()!.data, app);
    await expect(phone.transcript).toContainText("> Buzz me");
    await phone.tap("Back");
  }

  await phone.tap("Sign out");
  await expect.poll(devices).toEqual({ viewer: { devices: { nodes: [] } } });
});
