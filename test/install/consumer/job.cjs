// The main job, given the package: send, browse by lookup id, and receive in a transaction.
module.exports = function job({ MSMQMessage, MSMQQueueInfo, MSMQTransactionDispenser, ...constants }) {
  const info = new MSMQQueueInfo();
  info.PathName = ".\\private$\\orders";
  info.Create({ IsTransactional: true });
  const message = new MSMQMessage();
  message.Body = "12 pencils";
  message.Send(info.Open(constants.MQ_SEND_ACCESS, constants.MQ_DENY_NONE), constants.MQ_SINGLE_MESSAGE);

  const queue = info.Open(constants.MQ_RECEIVE_ACCESS, constants.MQ_DENY_NONE);
  const transaction = new MSMQTransactionDispenser().BeginTransaction();
  const received = queue.ReceiveByLookupId(queue.PeekFirstByLookupId().LookupId, transaction);
  transaction.Commit();
  console.log(`${received.Body}, then ${queue.PeekFirstByLookupId()}`);
};
