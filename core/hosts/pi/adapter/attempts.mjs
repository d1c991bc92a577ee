// One step's request, in each of the forms that it takes until the provider accepts one. pi does the sending, so the
// next form goes out as one more turn, and the refusal is taken out of the conversation.

export class Attempts {
  form // the one to send now
  #status
  #done

  /** @param {import('../../link/requests.mjs').Requests} requests */
  constructor(requests, engine, form) {
    this.next = Promise.withResolvers()
    this.#done = requests.send(engine, form, each => {
      this.form = each
      this.#status = Promise.withResolvers()
      this.next.resolve(true)
      return this.#status.promise
    })
  }

  /** Gives whether there is another form to try. */
  ended(status) {
    this.next = Promise.withResolvers()
    this.#status.resolve({ status })
    return Promise.race([this.next.promise, this.#done.then(() => false)])
  }
}
