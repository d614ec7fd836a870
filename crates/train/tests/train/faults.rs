//! Ways in which other trainers have silently learnt the wrong thing from a rollout.

use hopscotch_agent::{Finish, Generation};
use hopscotch_grad::{Example, Hardware, Optimiser, Terms, Trainer};
use hopscotch_model::Segment;
use hopscotch_train::sampled_reply;

use crate::support::checkpoint;

#[test]
fn ids_that_the_tokenizer_would_not_choose_are_trained_as_they_were_drawn() {
    let (model, text) = (checkpoint("qwen2"), "<think> the river");
    let encode = |text: String| model.tokenizer().encode(&[Segment::Text(text)]).unwrap();
    let mut reply = Generation::new(text, Finish::End);
    reply.prompt_ids = vec![1, 2];
    reply.ids = text.chars().flat_map(|letter| encode(letter.into())).collect();
    assert_ne!(reply.ids, encode(text.into()));

    let sampled = sampled_reply(&reply, 1.0).unwrap();
    assert_eq!((&sampled.prompt, &sampled.reply), (&reply.prompt_ids, &reply.ids));
    let rollout = Example::Grpo { replies: vec![sampled], terms: Terms::default() };
    let trainer = Trainer::new(&Hardware::cpu(1).unwrap(), &model, None, Optimiser::AdamW).unwrap();
    let scored = trainer.logprobs(&[&rollout]).unwrap();
    assert_eq!(scored[0].len(), reply.ids.len());
}

#[test]
fn a_servers_reply_is_refused_for_a_policy_gradient() {
    let error = sampled_reply(&Generation::new("Paris", Finish::End), 1.0).unwrap_err();
    assert!(error.to_string().contains("no token ids"), "{error}");
}
