// From a real HTTP request to a committed row, with nothing replaced in between.
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";
import { migrate, type Order, OrderRepository } from "./order-repository.js";
import { createSchema, startPostgres, type TestSchema, type TestServer } from "./postgres-container.js";

// Delete this and import the factory that production starts. An app assembled
// in the test would pass even if the real one never mounted the route.
function createApp(orders: OrderRepository): Server {
  async function handle(request: IncomingMessage): Promise<number> {
    if (request.method !== "POST" || request.url !== "/orders") return 404;
    const order = (await json(request)) as Order;
    if (!Number.isInteger(order.quantity) || order.quantity < 1) return 400;
    return (await orders.add(order)) === "added" ? 201 : 409;
  }
  return createServer((request, response) => {
    handle(request).then(
      (status) => response.writeHead(status).end(),
      (error) => {
        console.error(error);
        response.writeHead(500).end();
      },
    );
  });
}

let postgres: TestServer;
let schema: TestSchema;
let app: Server;

beforeAll(async () => {
  postgres = await startPostgres();
}, 120_000); // The first run pulls the image.

afterAll(() => postgres?.stop());

beforeEach(async () => {
  schema = await createSchema(postgres.url);
  await migrate(schema.pool);
  app = createApp(new OrderRepository(schema.pool)).listen(0, "127.0.0.1");
  await once(app, "listening");
});

afterEach(async () => {
  app?.close();
  app?.closeAllConnections();
  await schema?.drop();
});

async function place(order: Order): Promise<number> {
  const { port } = app.address() as AddressInfo;
  const response = await fetch(`http://127.0.0.1:${port}/orders`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(order),
  });
  return response.status;
}

// A second repository cannot answer from anything the app holds in memory.
const stored = (reference: string) => new OrderRepository(schema.pool).find(reference);

test("a placed order is stored", async () => {
  expect(await place({ reference: "A-1", quantity: 2 })).toBe(201);
  expect(await stored("A-1")).toEqual({ reference: "A-1", quantity: 2 });
});

test("a refused order leaves nothing behind", async () => {
  expect(await place({ reference: "A-1", quantity: 0 })).toBe(400);
  expect(await stored("A-1")).toBeUndefined();
});

test("an order sent twice at once is accepted once", async () => {
  const order = { reference: "A-1", quantity: 2 };
  const statuses = await Promise.all([place(order), place(order)]);
  expect(statuses.sort()).toEqual([201, 409]);
});
